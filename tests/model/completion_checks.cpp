// Finishing a job that has dependents and waiters, on the whole scheduler.
#include <array>
#include <memory>

#include "flow/graph/countdowns.hpp"
#include "small_scheduler.hpp"
#include "weft/future.hpp"
#include "weft/schedule.hpp"
#include "weft/this_job.hpp"

namespace model {
namespace {

using weft::JobHandle;
using weft::Outcome;

// The check's thread stays at the gate, so a dependent that nobody releases is a deadlock.
const Check link_against_finish("completion.linking_against_finishing", whole_scheduler, [] {
  Plain result;
  Gate done;
  const SmallScheduler scheduler(1 + choose(2));
  weft::schedule({.after = weft::schedule([&] { result.add(1); })}, [&] {
    result.add(10);
    require(result.get() == 11);
    done.open();
  });
  done.pass();
});

const Check two_predecessors("completion.two_predecessors", whole_scheduler, [] {
  const SmallScheduler scheduler(2);
  in_a_job_or_not([] {
    Plain left, right, sum;
    const JobHandle first = weft::schedule([&] { left.add(1); });
    const JobHandle second = weft::schedule([&] { right.add(2); });
    const JobHandle last =
        weft::schedule({.after = {first, second}}, [&] { sum.add(left.get() + right.get()); });
    require(last.wait() == Outcome::done && sum.get() == 3);
  });
});

// 32 predecessors make a tree. Most have ended by the time that the two threads start.
const Check node_tree("completion.count_of_a_node_with_many_predecessors", {5'000, 2}, [] {
  using weft::detail::NodeRecord;
  static constexpr weft::detail::NodeType type{};
  const auto node_at = [](std::uint32_t index) {
    NodeRecord node(type, nullptr);
    node.index = index;
    return node;
  };
  weft::detail::Countdowns counts;
  NodeRecord last = node_at(0);
  last.predecessors = 32;
  counts.clear(1);
  counts.add(last);
  for (std::uint32_t index = 0; index < 32; ++index) counts.expect(node_at(index), last);
  const std::uint32_t rival = choose(2) == 0 ? 1 : 16;  // Of another branch than 0, or the same.
  for (std::uint32_t index = 1; index < 32; ++index)
    require(index == rival || !counts.meet(node_at(index), last));

  Plain left, right, runs;
  const auto end = [&](std::uint32_t index, Plain& result) {
    result.add(1);
    if (counts.meet(node_at(index), last)) runs.add(left.get() + right.get());
  };
  {
    const Thread other([&] { end(rival, right); });
    end(0, left);
  }
  require(runs.get() == 2);
});

const Check raw_jobs("counter.raw_jobs_end_together", whole_scheduler, [] {
  const SmallScheduler scheduler(3);
  std::array<Plain, 3> results;
  auto counter = std::make_unique<jobs::Counter>();
  for (Plain& result : results)
    jobs::run({[](void* own) { static_cast<Plain*>(own)->add(1); }, &result}, counter.get());
  counter->wait();
  counter.reset();
  for (const Plain& result : results) require(result.get() == 1);
});

const Check fan_out("completion.two_dependents_and_a_waiter", whole_scheduler, [] {
  const SmallScheduler scheduler(2);
  in_a_job_or_not([] {
    Plain result, left, right;
    const JobHandle source = weft::schedule([&] { result.add(1); });
    const JobHandle first = weft::schedule({.after = source}, [&] { left.add(result.get()); });
    const JobHandle second = weft::schedule({.after = source}, [&] { right.add(result.get()); });
    require(source.wait() == Outcome::done && result.get() == 1);
    require(weft::combine(first, second).wait() == Outcome::done && left.get() + right.get() == 2);
  });
});

// Without workers this is small enough for the bounded search.
const Check one_promise("completion.one_promise_against_linking", {3'000, 1}, [] {
  Plain result;
  const SmallScheduler scheduler(0);
  weft::Promise<void> promise;
  const weft::After kept = promise.get_future();
  const Thread keeper = outside_thread([&] {
    result.add(1);
    promise.set_value();
  });
  weft::schedule({.after = kept}, [&] { result.add(10); }).wait();
  require(result.get() == 11);
});

// With no workers the three threads do little but finish and link, so the search gets further.
const Check promises("completion.two_promises_against_linking", {.random_runs = 5'000}, [] {
  Plain left, right, sum;
  const SmallScheduler scheduler(0);
  weft::Promise<void> first, second;
  const weft::After both{first.get_future(), second.get_future()};
  const auto keeper = [](weft::Promise<void>& promise, Plain& result) {
    return outside_thread([&] {
      result.add(1);
      promise.set_value();
    });
  };
  const Thread first_keeper = keeper(first, left);
  const Thread second_keeper = keeper(second, right);
  weft::schedule({.after = both}, [&] { sum.add(left.get() + right.get()); }).wait();
  require(sum.get() == 2);
});

const Check failure("completion.failure_reaches_the_dependent", whole_scheduler, [] {
  Plain result;
  const SmallScheduler scheduler(2);
  const JobHandle good = weft::schedule([] {});
  const JobHandle bad = weft::schedule([&] {
    result.add(1);
    weft::this_job::fail("planned");
  });
  const JobHandle skipped = weft::schedule({.after = {good, bad}}, [] { require(false); });
  require(skipped.wait() == Outcome::failed && skipped.error() == "planned" && result.get() == 1);
});

const Check late_edge("completion.add_dependency_against_release", whole_scheduler, [] {
  Plain first_result;
  weft::detail::Atomic<bool> second_ran;
  bool came_second = false;
  const SmallScheduler scheduler(2);
  const JobHandle first = weft::schedule([&] { first_result.add(1); });
  const JobHandle last = weft::schedule({.after = first}, [&] {
    first_result.add(10);
    came_second = second_ran.load(Order::relaxed);
  });
  const weft::Link link =
      last.add_dependency(weft::schedule([&] { second_ran.store(true, Order::relaxed); }));
  last.wait();
  require(first_result.get() == 11 && (came_second || link == weft::Link::too_late));
});

}  // namespace
}  // namespace model
