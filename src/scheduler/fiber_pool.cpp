#include "scheduler/fiber_pool.hpp"

#include <new>
#include <string>

#include "base/report.hpp"
#include "scheduler/work_loop.hpp"

namespace weft::detail {

FiberPool::FiberPool(const Settings& settings, Heap& heap, const RunQueues& queues)
    : settings_(settings), heap_(heap), queues_(queues), limit_(settings.max_fibers) {
  alerts.set(Alert::fibers_at_limit, false);
  for (unsigned i = 0; i < settings.fibers; ++i) free_.put(*grow());
}

FiberPool::~FiberPool() {
  for (Fiber* next = made_; next != nullptr;) {
    Fiber& fiber = *next;
    next = fiber.next_made;
    fiber.~Fiber();
  }
}

std::size_t FiberPool::free_count() const {
  std::size_t count = free_.size();
  for (const Slot& slot : queues_.slots()) count += slot.spare_fiber.load() != nullptr ? 1U : 0U;
  return count;
}

Fiber* FiberPool::take_shared() {
  if (Fiber* const fiber = free_.take()) return fiber;
  if (Fiber* const fiber = grow()) return fiber;
  for (Slot& slot : queues_.slots()) {
    if (Fiber* const spare = take_spare(slot)) return spare;
  }
  return nullptr;
}

Fiber* FiberPool::grow() {
  unsigned size = size_;
  do {
    if (size == limit_) return nullptr;
    if (size + 1 == limit_) alerts.set(Alert::fibers_at_limit, true);
  } while (!size_.compare_exchange_weak(size, size + 1));

  auto* const fiber = ::new (heap_.allocate_lasting(sizeof(Fiber), alignof(Fiber))) Fiber();
  fiber->pooled = true;
  if (!fiber->context.create(settings_.stack_size, run_work_loop, fiber)) {
    abort_with(Misuse::out_of_memory, {"The OS refused the stack for fiber ", std::to_string(size + 1),
                                       ", of ", std::to_string(settings_.stack_size),
                                       " bytes. Lower Config::stack_size or Config::max_fibers."});
  }
  fiber->next_made = made_;
  while (!made_.compare_exchange_weak(fiber->next_made, fiber)) continue;
  return fiber;
}

}  // namespace weft::detail
