// join: the caller offers the second arm, runs the first, and takes the second back unless it was stolen.
#include "weft/join.hpp"

#include "parallel/fork_join.hpp"

namespace weft::detail {
namespace {

WEFT_ALWAYS_INLINE void run_arm(Fiber& fiber, Arm& arm) {
  const ReportedUnit reported(fiber, [&] {
    const Job* const job = fiber.current->job;
    return Unit{Unit::Kind::join_arm, &arm, job != nullptr ? job->name : nullptr, fiber.current->priority};
  });
  arm.run(arm);
}

struct StackJob : ForkJoin, Work {
  WEFT_ALWAYS_INLINE StackJob(const Fiber& caller, Level level, Arm& second)
      : ForkJoin(caller, level), Work{run_stolen, this}, arm(second) {}

  static Work* run_stolen(Work& work, Fiber& helper, Priority) {
    auto& self = static_cast<StackJob&>(work);
    {
      const Helping helping(helper, self);
      run_arm(helper, self.arm);
    }
    self.signal(helper.thread->slot->registry, done);
    return nullptr;
  }

  Arm& arm;
};

WEFT_ALWAYS_INLINE void run_arms(Fiber& self, Level level, bool may_offer, Arm& first, Arm& second) {
  tell_observer([&](Observer& observer) { observer.submitted(self, &second); });
  if (!may_offer) {
    run_arm(self, first);
    return run_arm(self, second);
  }

  Slot& origin = *self.thread->slot;
  StackJob job(self, level, second);
  job.offer(origin, job);
  checkpoint();
  run_arm(self, first);
  checkpoint();
  if (job.take_back(*self.thread->slot) != nullptr) [[likely]] {
    run_arm(self, second);
  } else {
    job.wait_for_helpers(self, &origin, nullptr);
  }
}

}  // namespace

WEFT_NOINLINE void fork_and_join(Arm& first, Arm& second) {
  Fiber& self = this_fiber_on_entry();
  const Forked forked(self);
  const Level level = level_for_forks(self);
  if (is_inside(self, level)) [[likely]] {
    return run_arms(self, level, outline.workers != 0, first, second);
  }
  call_from_outside(self, level, nullptr,
                    [&](Fiber& fiber, bool may_offer) { run_arms(fiber, level, may_offer, first, second); });
}

}  // namespace weft::detail
