#include "scheduler/wake/submit.hpp"

#include <mutex>

namespace weft::detail {

void regroup(Slot& own, Level level, FunctionRef<void(JobDeque&, Chain<Work>&)> extract) {
  const std::span<Slot> slots = own.registry.slots();
  Chain<Work> taken;
  for (Slot& slot : slots) slot.queue(level).jobs.lock();
  for (Slot& slot : slots) {
    extract(slot.queue(level).jobs, taken);
    slot.queue(level).jobs.unlock();
  }

  while (Work* const job = taken.pop_front()) {
    const unsigned loans = own.registry.loans;
    const Level now = raised(level, job->group->lent);
    push(own, own.queue(now).jobs, *job, now);
    if (own.registry.loans != loans) catch_up_with_loans(own, now);
  }
}

// It has had no time to overflow.
WEFT_NOINLINE void catch_up_with_loans(Slot& own, Level level) {
  regroup(own, level, [&](JobDeque& deque, Chain<Work>& taken) {
    deque.extract_from_ring(IsBehindItsLoan{level}, taken);
  });
}

void make_ready(Slot& own, Fiber& fiber) {
  const Level level = fiber.ready_level;
  push(own, own.queue(level).ready, fiber, level);
  // The push's fence pairs with a lender's: it finds the fiber queued, or we see the loan.
  if (fiber.ready_level < level) [[unlikely]] {
    promote_if_ready(own, fiber, level);
  }
}

void promote_if_ready(Slot& own, Fiber& fiber, Level level) {
  platform::full_fence();
  for (Slot& slot : own.registry.slots()) {
    auto& ready = slot.queue(level).ready;
    if (ready.size() == 0) continue;
    Chain<Work> taken;
    std::unique_lock lock(ready);
    ready.extract_one(fiber, taken);
    lock.unlock();
    if (taken.first != nullptr) return make_ready(own, fiber);
  }
}

}  // namespace weft::detail
