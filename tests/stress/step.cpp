#include "stress/step.hpp"

#include <algorithm>
#include <cfenv>
#include <stdexcept>
#include <string>

#include "stress/features.hpp"

namespace weft::stress {
namespace {

constexpr std::array fork_join_features{use_scope, use_join, use_loop, use_raw_jobs, use_handle};

constexpr std::array branching_features{use_scope,
                                        use_join,
                                        use_loop,
                                        use_raw_jobs,
                                        use_handle,
                                        fail_a_scope,
                                        cancel_a_scope,
                                        cancel_a_sleeper,
                                        throw_from_a_loop,
                                        wait_while_handling_an_exception,
                                        wait_with_other_rounding,
                                        use_handle_dag,
                                        use_graph_dag,
                                        use_declared_data,
                                        use_promise,
                                        use_combinators,
                                        use_coroutines,
                                        use_group,
                                        cancel_a_group,
                                        use_channel,
                                        await_locks,
                                        use_timeout,
                                        use_overlapped_frames,
                                        use_event,
                                        use_counter,
                                        detach_jobs};

constexpr std::array leaf_features{use_algorithms,         use_mutex,      use_shared_mutex, use_semaphore,
                                   use_condition_variable, use_park,       give_way,         use_background,
                                   stay_on_thread,         use_per_thread, look_inside};

struct PlannedFailure : std::runtime_error {
  PlannedFailure() : std::runtime_error("planned") {}
};

std::string name_of(Outcome outcome) {
  return std::array{"pending", "done", "failed", "cancelled"}.at(static_cast<std::size_t>(outcome));
}

}  // namespace

Step Step::child(std::size_t siblings) {
  const auto share = static_cast<unsigned>(budget / std::max<std::size_t>(siblings, 2));
  return {world, Random(random.next()), share};
}

void Step::run() const {
  Step step = *this;
  if (world->has_few_fibers) {
    if (budget > 1) step.random.pick(fork_join_features)(step);
  } else if (budget > 1) {
    step.random.pick(branching_features)(step);
  } else if (step.random.one_in(2)) {
    step.random.pick(leaf_features)(step);
  }
}

std::optional<Priority> Step::priority() {
  if (random.one_in(2)) return {};
  // A background child cannot run on its parent's fiber.
  return static_cast<Priority>(random.below(world->has_few_fibers ? 3 : 4));
}

bool Step::expect(Outcome outcome, Outcome expected) const {
  if (outcome == expected) return true;
  if (outcome == Outcome::cancelled && world->is_shutting_down) return false;
  fail("work ended " + name_of(outcome) + ", and should have ended " + name_of(expected));
}

void Probe::enter() {
  check(++runs_ == 1, "a job ran twice");
  check(releases_ == 0, "a job ran after its callable was destroyed");
  check(std::fegetround() == FE_TONEAREST, "a job started with another job's rounding mode");
#if WEFT_EXCEPTIONS
  check(std::uncaught_exceptions() == 0, "a job started with another job's exception in flight");
#endif
}

bool Probe::check_finished() const {
  check(releases_ == 1, "a job counts as finished, and its callable has not been destroyed exactly once");
  return runs_ == 1;
}

void Probe::check_finished(Outcome outcome) const {
  check(check_finished() || outcome != Outcome::done, "a job is done, and never ran");
}

void fail_this_job([[maybe_unused]] bool by_throwing) {
#if WEFT_EXCEPTIONS
  if (by_throwing) throw PlannedFailure();
#endif
  this_job::fail("planned");
}

Outcome outcome_of(const std::function<Outcome()>& wait) {
#if WEFT_EXCEPTIONS
  try {
    return wait();
  } catch (const PlannedFailure&) {
    return Outcome::failed;
  }
#else
  return wait();
#endif
}

Outcome outcome_of(const JobHandle& job) {
  return outcome_of([&] { return job.wait(); });
}

jobs::Job raw_job(std::function<void()>& body) {
  return {[](void* erased) { (*static_cast<std::function<void()>*>(erased))(); }, &body, "raw"};
}

}  // namespace weft::stress
