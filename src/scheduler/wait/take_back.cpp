#include "scheduler/wait/take_back.hpp"

namespace weft::detail {

bool keeps_successor(Fiber& self, Found successor, const JobGroup* group) {
  Slot& own = *self.thread->slot;
  if (successor.work->group == group && !should_step_aside(self, self.level) && !is_perturbed(own, 2))
    return true;
  requeue(own, *successor.work, priority_of(successor.level));
  return false;
}

Found find_member(Fiber& self, const JobGroup* group, Levels levels, bool searches) {
  Slot& own = *self.thread->slot;
  const auto pop_any = [&]() -> Found {
    for (Levels left = levels & own.registry.active_levels(); left != 0;) {
      const Level level = take_most_urgent(left);
      if (Work* const job = pop_member(own, level, group)) return {job, level};
    }
    return {};
  };
  if (const Found found = pop_any(); found.work != nullptr || !searches) return found;

  const auto is_member = [&](const Work&, const JobGroup* its_group) { return its_group == group; };
  for (Levels left = levels; left != 0;) {
    const Level level = take_most_urgent(left);
    regroup(own, level, [&](JobDeque& jobs, Chain<Work>& taken) { jobs.extract(is_member, taken); });
  }
  return pop_any();
}

// If parking would leave no fiber free, nobody else could run the job.
Found find_member_to_take_back(Fiber& self, const JobGroup* group) {
  const FiberPool& fibers = self.thread->slot->registry.fibers;
  Levels levels = all_levels;
  if (keeps_background_apart())
    levels &= is_for_workers(self.level) ? ~plain_thread_levels : plain_thread_levels;
  return find_member(self, group, levels, fibers.is_at_limit() && fibers.free_count() == 0);
}

// A job that is working off a backlog keeps its turn: each of those jobs would have been run next anyway.
bool ends_turn(Fiber& self, Level level) {
  Slot& own = *self.thread->slot;
  JobContext& waiter = *self.current.get();
  const auto backlog = static_cast<std::uint32_t>(own.queue(level).jobs.size());
  if (backlog < std::exchange(waiter.backlog, backlog)) {
    waiter.taken_back = 0;
    return false;
  }
  own.streaks[static_cast<unsigned>(level)] = longest_streak;
  return true;
}

void run_or_spawn(Fiber& self, Work& job, Priority priority, const JobGroup* group) {
  const Level level = level_for(job.group, priority);
  if (const EnterGuard guard(self, EnterGuard::Need::own_slot); guard && self.pins == 0) {
    Thread& thread = *self.thread;
    if (has_room_for_a_job(self) && may_share_fiber(self, level) && !should_give_way(self, level)) {
      const BorrowedFloatModes modes(guard.slot().registry.float_modes);
      guard.slot().counters.enter(Stage::under_way);
      return run_in_place(self, {&job, level}, group);
    }
    const bool may_run_here = !self.pooled && !is_for_workers(level) && !is_perturbed(guard.slot(), 2) &&
                              !has_had_its_turn(self, level);
    if (Fiber* const fresh = may_run_here ? try_start_on_a_fiber(thread, {&job, level}) : nullptr) {
      const Atomic<bool> never_over{false};
      SchedulerStack stack(thread, {&never_over, levels_allowed_on(thread) & down_to(priority), false, true});
      guard.slot().counters.enter(Stage::under_way);
      return visit_once(stack, *fresh);
    }
  }
  spawn(EnterGuard(self).slot(), job, priority);
}

}  // namespace weft::detail
