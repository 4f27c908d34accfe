// Failure, cancellation, and the state that must follow a job across a wait.
#include <cfenv>
#include <vector>

#include "stress/features.hpp"

namespace weft::stress {
namespace {

void sleep_until_cancelled() {
  while (!this_job::cancelled()) this_job::sleep_for(std::chrono::hours(1));
}

}  // namespace

void fail_a_scope(Step& step) {
  std::vector<Probe> probes(step.random.between(1, 6));
  const Probe& culprit = probes[step.random.below(probes.size())];
  Scope scope({.name = "failing", .priority = step.priority()});
  if (step.random.one_in(2)) scope.spawn(sleep_until_cancelled);
  for (Probe& probe : probes) {
    const bool throws = step.random.one_in(2);
    const auto end = [throws, fails = &probe == &culprit] {
      if (fails) fail_this_job(throws);
    };
    scope.spawn(probe.job(step.child(probes.size()), end));
  }
  if (step.world->is_shutting_down) scope.cancel();  // The culprit may have been refused.
  if (step.expect(outcome_of([&] { return scope.wait(); }), Outcome::failed))
    check(scope.error().find("planned") != std::string::npos, "a scope lost the text of its failure");
  for (const Probe& probe : probes) probe.check_finished();
}

void cancel_a_scope(Step& step) {
  std::vector<Probe> probes(step.random.between(1, 6));
  Scope scope({.name = "cancelled", .priority = step.priority()});
  for (Probe& probe : probes) scope.spawn(probe.job(step.child(probes.size() + 1), sleep_until_cancelled));
  step.child(probes.size() + 1).run();
  scope.cancel();
  step.expect(scope.wait(), Outcome::cancelled);
  for (const Probe& probe : probes) probe.check_finished();

  Probe afterwards;
  scope.spawn(afterwards.job(step.child(step.budget)));
  const Outcome outcome = scope.wait();
  step.expect(outcome);
  afterwards.check_finished(outcome);
}

void cancel_a_sleeper(Step& step) {
  Probe sleeper;
  Probe dependent;
  const JobHandle first = schedule({.name = "sleeper", .priority = step.priority()},
                                   sleeper.job(step.child(2), sleep_until_cancelled));
  const JobHandle second = schedule({.after = first}, dependent.job(step.child(2)));
  step.child(2).run();
  first.cancel();
  step.expect(second.wait(), Outcome::cancelled);
  step.expect(first.wait(), Outcome::cancelled);
  check(sleeper.check_finished() == first.ran(), "JobHandle::ran is wrong");
  check(!dependent.check_finished(), "the dependent of a cancelled job ran");
}

void throw_from_a_loop([[maybe_unused]] Step& step) {
#if WEFT_EXCEPTIONS
  std::vector<int> visits(step.random.between(1, 100));
  const std::size_t culprit = step.random.below(visits.size());
  const std::size_t busy = step.random.below(visits.size());
  const Step child = step.child(1);
  const Outcome outcome = outcome_of([&] {
    parallel_for(visits.size(), [&](std::size_t i) {
      if (i == busy) child.run();
      ++visits[i];
      if (i == culprit) fail_this_job(true);
    });
    return Outcome::done;
  });
  check(outcome == Outcome::failed, "a loop swallowed an exception");
  for (const int count : visits) check(count <= 1, "an item of a loop ran twice");
#endif
}

void wait_while_handling_an_exception([[maybe_unused]] Step& step) {
#if WEFT_EXCEPTIONS
  struct Mark {
    std::uint64_t value;
  };
  const std::uint64_t value = step.random.next();
  try {
    try {
      throw Mark{value};
    } catch (const Mark&) {
      use_scope(step);
      throw;
    }
  } catch (const Mark& mark) {
    check(mark.value == value, "a job rethrew another job's exception");
  }
#endif
}

void wait_with_other_rounding(Step& step) {
  const int before = std::fegetround();
  const int mode = step.random.pick(std::array{FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO});
  std::fesetround(mode);
  use_scope(step);
  check(std::fegetround() == mode, "a wait changed the rounding mode");
  std::fesetround(before);
}

}  // namespace weft::stress
