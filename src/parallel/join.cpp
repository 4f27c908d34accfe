// join: the caller offers the second arm, runs the first, and takes the second back unless it was stolen.
#include "weft/join.hpp"

#include "parallel/fork_join.hpp"

namespace weft::detail {
namespace {

// To an observer, the second arm also stands for the join.
WEFT_ALWAYS_INLINE void run_arm(Fiber& fiber, Arm& arm, const Arm& second) {
  const ReportedUnit reported(fiber, [&] {
    const Job* const job = fiber.current->job;
    return Unit{.kind = Unit::Kind::join_arm,
                .id = &arm,
                .name = job != nullptr ? job->name() : nullptr,
                .priority = fiber.current->priority,
                .group = &second};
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
      run_arm(helper, self.arm, self.arm);
    }
    self.signal(helper.thread->slot->registry, done);
    return nullptr;
  }

  Arm& arm;
};

WEFT_ALWAYS_INLINE void run_arms(Fiber& self, Level level, bool may_offer, Arm& first, Arm& second) {
  if (!may_offer) {
    run_arm(self, first, second);
    return run_arm(self, second, second);
  }

  Slot& origin = *self.thread->slot;
  StackJob job(self, level, second);
  job.offer(origin, job);
  checkpoint();
  run_arm(self, first, second);
  checkpoint();
  if (job.take_back(*self.thread->slot) != nullptr) [[likely]] {
    run_arm(self, second, second);
  } else {
    job.wait_for_helpers(self, &origin, nullptr);
  }
}

}  // namespace

WEFT_NOINLINE void fork_and_join(Arm& first, Arm& second) {
  Fiber& self = this_fiber_on_entry();
  const Forked forked(self);
  const Level level = level_for_forks(self);
  tell_observer([&](Observer& observer) { observer.submitted(self, &second); });
  if (is_inside(self, level)) [[likely]] {
    run_arms(self, level, outline.workers != 0, first, second);
  } else {
    call_from_outside(self, level, nullptr, [&](Fiber& fiber, bool may_offer) {
      run_arms(fiber, level, may_offer, first, second);
    });
  }
  report_awaited(WaitReason::Kind::loop, &second);
}

}  // namespace weft::detail
