// weft's own handles, graphs, futures and coroutines, under many schedules.
#include <chrono>
#include <memory>
#include <optional>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "explore/exploring.hpp"

namespace weft::test::flow_test {

using namespace std::chrono_literals;

TEST(ExploredHandles, ADiamondRunsInOrderAndDropsItsCaptures) {
  expect_always([] {
    Trace trace;
    const auto token = std::make_shared<int>();
    const JobHandle top = schedule(trace.step('a'));
    const JobHandle left = schedule({.after = top}, trace.step('b'));
    const JobHandle right = schedule_parallel(2, {.after = top}, [&, token](std::size_t) { trace.add('b'); });
    schedule({.after = combine(left, right)}, [&, token] { trace.add('c'); }).wait();
    return trace.text() == "abbbc" && token.use_count() == 1;
  });
}

TEST(ExploredHandles, ACancelledJobAndItsDependentAgree) {
  expect_always([] {
    bool first_ran = false, second_ran = false;
    const JobHandle first = schedule([&] { first_ran = true; });
    const JobHandle second = schedule({.after = first}, [&] { second_ran = true; });
    const JobHandle sleeper = schedule([] { this_job::sleep_for(forever); });
    together([&] { first.cancel(); }, [&] { sleeper.cancel(); });
    const Outcome expected = second.wait();
    return first.outcome() == expected && first_ran == (expected == Outcome::done) &&
           second_ran == first_ran && sleeper.wait_for(1h) != Outcome::pending;
  });
}

TEST(ExploredHandles, ALateDependencyIsKeptOrRefused) {
  expect_always([] {
    Trace trace;
    const JobHandle gate = schedule([] {});
    const JobHandle a = schedule({.after = gate}, trace.step('a'));
    const JobHandle b = schedule({.after = gate}, trace.step('b'));
    Link a_after_b{}, b_after_a{};
    together([&] { a_after_b = a.add_dependency(b); }, [&] { b_after_a = b.add_dependency(a); });
    wait_all();
    return (a_after_b != Link::added || trace.text() == "ba") &&
           (b_after_a != Link::added || trace.text() == "ab");
  });
}

TEST(ExploredHandles, DeclaredDataGivesTheSerialResult) {
  expect_always([] {
    Tracked<int> value("value", 1);
    int seen = 0;
    for (int round = 0; round < 2; ++round) {
      schedule({.writes = value}, [&] { value.write() = value.read() * 3; });
      schedule({.reads = value}, [&] { seen += value.read(); });
      schedule({.reads = value}, [&] { seen += value.read(); });
    }
    schedule({.writes = value}, [&] { value.write() += seen; }).wait();
    return value.read() == 9 + 2 * (3 + 9);
  });
}

TEST(ExploredHandles, AFailureReachesEveryDependent) {
  expect_always([] {
    bool ran = false;
    const JobHandle failing = schedule([] { this_job::fail("no disk"); });
    const JobHandle fine = schedule([] {});
    const JobHandle last = schedule({.after = {fine, combine(failing, fine)}}, [&] { ran = true; });
    return last.wait() == Outcome::failed && last.error() == "no disk" && !ran;
  });
}

TEST(ExploredHandles, AThreadQueuesJobsRunOnItsThread) {
  expect_always([] {
    ThreadQueue queue("main");
    int at_home = 0;
    const auto come_home = [&] {
      schedule({.thread = &queue}, [&] { at_home += is_worker_thread() ? 0 : 1; }).wait();
    };
    combine(schedule(come_home), schedule(come_home)).wait();
    return at_home == 2;
  });
}

TEST(ExploredGraphs, RunsAndLaunchesGiveTheSerialResult) {
  expect_always([] {
    Tracked<int> input("input", 0), doubled("doubled", 0), total("total", 0);
    jobs::Counter items;
    TaskGraph graph;
    graph.add([&] { ++input.write(); }).writes(input);
    graph.add([&] { doubled.write() = 2 * input.read(); }).reads(input).writes(doubled);
    graph.add_parallel_for(3, [&](std::size_t) { items.add(input.read()); }).reads(input);
    graph.add([&] { total.write() += input.read() + doubled.read(); }).reads(input, doubled).writes(total);
    graph.run();
    const JobHandle second = graph.launch();
    const JobHandle third = graph.launch();
    return third.wait() == Outcome::done && second.is_finished() && total.read() == 18 && items.value() == 18;
  });
}

TEST(ExploredGraphs, RunsInsideJobsAreOrderedWithOtherUsers) {
  expect_always([] {
    Tracked<int> value("value", 0);
    const Resource own("own");
    const auto add_slowly = [&] {
      const int before = value.read();
      this_job::yield();
      value.write() = before + 1;
    };
    TaskGraph graph;
    graph.add(add_slowly).writes(value);
    schedule({.writes = own}, [&] { graph.run(); });
    schedule([&] { graph.run(); });
    schedule({.writes = value}, add_slowly);
    wait_all();
    return value.read() == 3;
  });
}

TEST(ExploredGraphs, ACancelledGraphCleansUpAndRunsAgain) {
  expect_always([] {
    int opened = 0, closed = 0;
    TaskGraph graph;
    const Node open = graph.add([&] { ++opened; });
    const Node left = graph.add([] { this_job::yield(); }).after(open);
    const Node right = graph.add_parallel_for(2, [](std::size_t) {}).after(open);
    graph.add([&] { closed = opened; }).after(left, right).always();
    const JobHandle run = graph.launch();
    graph.cancel();
    run.wait();
    return closed == opened && graph.run() == Outcome::done && closed == opened && opened != 0;
  });
}

TEST(ExploredFutures, ContinuationsRaceWithTheValue) {
  expect_always([] {
    Promise<int> promise;
    const Future<int> start = promise.get_future();
    const JobHandle setter = schedule([&] { promise.set_value(1); });
    const Future<int> added = start.then([](int n) { return n + 1; });
    const Future<int> nested = start.then([](int n) { return async([n] { return n + 2; }); });
    const std::size_t first = when_any(std::vector{added, nested}).get();
    const bool first_is_ready = (first == 0 ? added : nested).is_ready();
    const bool all_there = when_all(added, nested).get() == std::tuple(2, 3);
    setter.wait();
    return first_is_ready && all_there;
  });
}

TEST(ExploredFutures, ADroppedPromiseCancelsWhileAWaitTimesOut) {
  expect_always([] {
    auto promise = std::make_unique<Promise<int>>();
    const Future<int> next = promise->get_future().then([](int n) { return n; });
    Outcome early{};
    together([&] { promise.reset(); }, [&] { early = next.wait_for(5us); });
    return (early == Outcome::pending || early == Outcome::cancelled) && next.wait() == Outcome::cancelled;
  });
}

TEST(ExploredFutures, ShutdownEndsWhatHangsOnAnUnsetPromise) {
  expect_always([] {
    schedule([] {
      Promise<int> never_set;
      const Future<int> value = never_set.get_future();
      (void)value.then([](int) {});
      EXPECT_EQ(value.wait(), Outcome::cancelled);
    });
    return true;
  });
}

Future<int> later(int n) {
  return async([n] { return n; });
}

Task<int> fibonacci(int n) {
  if (n < 2) {
    co_await delay(3us);
    const Future<int> leaf = later(n);
    co_return co_await leaf;
  }
  const auto [a, b] = co_await when_all(fibonacci(n - 1), fibonacci(n - 2));
  co_return a + b;
}

Task<bool> visit(ThreadQueue* queue, jobs::Counter* gate) {
  co_await *gate;
  co_await resume_on(*queue);
  const bool was_at_home = !is_worker_thread();
  co_await resume_on(Priority::high);
  co_await delay(forever);
  co_return was_at_home;
}

TEST(ExploredCoroutines, GatherTheirChildren) {
  expect_always([] { return launch(fibonacci(4)).get() == 3; });
}

TEST(ExploredCoroutines, MoveBetweenThreadsAndMayBeCancelled) {
  expect_always([] {
    ThreadQueue queue("main");
    jobs::Counter gate(1);
    const Future<bool> kept = launch(visit(&queue, &gate));
    const Future<bool> dropped = launch(visit(&queue, &gate));
    together([&] { gate.decrement(); }, [&] { dropped.handle().cancel(); });
    return dropped.wait_for(0s) != Outcome::failed && kept.get() && dropped.wait() != Outcome::failed;
  });
}

TEST(Explore, AnAbandonedRunLeavesNoPromiseOrQueueBehind) {
  std::optional<Promise<int>> older(std::in_place);
  expect_finding({"Deadlock"}, [] {
    ThreadQueue queue("lost");
    Promise<int> never_set;
    const Future<int> value = never_set.get_future();
    const JobHandle waiter = schedule({.name = "stuck"}, [&] { value.wait(); });
    return schedule({.after = {waiter, value}, .thread = &queue}, [] {}).wait() == Outcome::done;
  });

  // Shutdown visits every unset promise: it must meet the older one, and none of the abandoned.
  Future<int> next;
  {
    CheckedScheduler scheduler(1);
    EXPECT_FALSE(mentions(dump_state(), {"lost"}));
    next = older->get_future().then([](int n) { return n; });
    scheduler.shutdown(Shutdown::cancel);
  }
  EXPECT_EQ(next.outcome(), Outcome::cancelled);
}

TEST(Explore, AnAbandonedRunLeavesNoUserOrFailureBehind) {
  const Resource data("data");
  expect_finding({"Deadlock"}, [&] {
    const JobHandle unseen = schedule([] { this_job::fail("oops"); });
    return schedule({.after = unseen, .writes = data, .always = true}, [] { Event().wait(); }).wait() ==
           Outcome::done;
  });
  const CheckedScheduler scheduler(1);
  EXPECT_EQ(schedule({.reads = data}, [] {}).wait(), Outcome::done);
}

TEST(Explore, AnAbandonedGraphRunTakesNoMemoryFromALaterScheduler) {
  expect_finding({"Deadlock"}, [] {
    const Resource data("data");
    TaskGraph graph;
    graph.add([] { Event().wait(); }).writes(data);
    return graph.run() == Outcome::done;
  });

  CountingMemory memory;
  {
    Config config = with_workers(1);
    config.memory = &memory;
    const CheckedScheduler scheduler(config);
    const Resource other("other");
    schedule({.writes = other}, [] {}).wait();
  }
  EXPECT_EQ(memory.bytes(), 0U);
}

}  // namespace weft::test::flow_test
