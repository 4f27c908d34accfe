#include <algorithm>
#include <numeric>
#include <vector>

#include "stress/features.hpp"

namespace weft::stress {

void use_scope(Step& step) {
  std::vector<Probe> probes(step.random.between(1, 12));
  Scope scope({.name = "scope", .priority = step.priority()});
  for (Probe& probe : probes) {
    auto job = probe.job(step.child(probes.size()));
    if (step.random.one_in(4)) {
      scope.spawn("spawner", [&scope, job = std::move(job)]() mutable { scope.spawn(std::move(job)); });
    } else {
      scope.spawn(std::move(job));
    }
  }
  const Outcome outcome = scope.wait();
  step.expect(outcome);
  for (const Probe& probe : probes) probe.check_finished(outcome);
}

void use_join(Step& step) {
  std::array<int, 3> runs{};
  const std::array children{step.child(3), step.child(3), step.child(3)};
  const auto arm = [&](std::size_t index) {
    return [&, index] {
      children[index].run();
      ++runs[index];
    };
  };
  join(arm(0), arm(1), arm(2));
  check(runs == std::array{1, 1, 1}, "an arm of a join did not run exactly once");
}

// Every `stride`th item runs a step.
void use_loop(Step& step) {
  constexpr std::size_t steps = 6;
  const std::size_t stride = step.random.pick(std::array<std::size_t, 3>{1, 7, 300});
  std::vector<int> visits(step.random.below(steps * stride + 1));
  std::vector<Step> children;
  while (children.size() < steps) children.push_back(step.child(steps));
  const LoopOptions options{"loop", step.priority(), step.random.below(stride + 1), step.random.one_in(3)};
  parallel_for(visits.size(), options, [&](std::size_t i) {
    if (i % stride == 0) children[i / stride].run();
    ++visits[i];
  });
  check(std::ranges::all_of(visits, [](int count) { return count == 1; }),
        "an item of a loop did not run exactly once");
}

void use_algorithms(Step& step) {
  std::vector<std::uint64_t> items(step.random.below(200));
  for (std::uint64_t& item : items) item = step.random.below(100);
  std::vector<std::uint64_t> expected = items;
  const LoopOptions options{"algorithm", step.priority(), step.random.between(8, 40)};
  switch (step.random.below(4)) {
    case 0:
      parallel_sort(items, options);
      std::ranges::sort(expected);
      break;
    case 1:
      parallel_scan(items, items, options, std::uint64_t{0}, std::plus());
      std::partial_sum(expected.begin(), expected.end(), expected.begin());
      break;
    case 2:
      parallel_for_each(items, options, [](std::uint64_t& item) { ++item; });
      for (std::uint64_t& item : expected) ++item;
      break;
    default:
      // Joining the pieces end to end gives the input back only if they are combined in order.
      using Items = std::vector<std::uint64_t>;
      const auto copy_piece = [&](Range range, Items piece) {
        piece.insert(piece.end(), expected.data() + range.begin, expected.data() + range.end);
        return piece;
      };
      items =
          parallel_reduce(expected.size(), options, Items(), copy_piece, [](Items front, const Items& back) {
            front.insert(front.end(), back.begin(), back.end());
            return front;
          });
  }
  check(items == expected, "an algorithm's result is not the serial one");
}

void use_raw_jobs(Step& step) {
  const std::size_t count = step.random.between(1, 12);
  std::vector<int> runs(count);
  std::vector<std::function<void()>> bodies(count);
  std::vector<jobs::Job> batch(count);
  for (std::size_t i = 0; i < count; ++i) {
    bodies[i] = [&runs, i, child = step.child(count)] {
      child.run();
      ++runs[i];
    };
    batch[i] = raw_job(bodies[i]);
  }
  jobs::Counter* const counter = jobs::allocate_counter();
  const bool accepted = jobs::run(batch, step.priority().value_or(Priority::normal), counter);
  step.expect(accepted ? Outcome::done : Outcome::cancelled);
  counter->wait();
  jobs::free_counter(counter);
  check(runs == std::vector<int>(count, accepted ? 1 : 0), "a raw job was lost or repeated");
}

void use_handle(Step& step) {
  Probe probe;
  const JobHandle job = schedule({.name = "handle", .priority = step.priority()}, probe.job(step.child(2)));
  step.child(2).run();
  // A timed wait never runs the child in place, so it may need another fiber.
  if (!step.world->has_few_fibers && step.random.one_in(3)) job.wait_for(step.short_time());
  const Outcome outcome = job.wait();
  step.expect(outcome);
  probe.check_finished(outcome);
}

}  // namespace weft::stress
