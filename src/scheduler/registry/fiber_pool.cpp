#include "scheduler/registry/fiber_pool.hpp"

#include <mutex>
#include <new>
#include <string>
#include <utility>

#include "base/report.hpp"

namespace weft::detail {

FiberPool::FiberPool(const Settings& settings, Heap& heap, std::span<Slot> slots, Entry entry)
    : settings_(settings), heap_(heap), slots_(slots), entry_(entry) {
  while (size_ < settings.fibers && !is_at_limit_) {
    if (Fiber* const fiber = grow()) put_shared(*fiber, discarded);
  }
}

FiberPool::~FiberPool() {
  for (Fiber* next = made_; next != nullptr;) std::exchange(next, next->next_made)->~Fiber();
}

std::size_t FiberPool::free_count() const {
  std::size_t count = shared_count();
  for (const Slot& slot : slots_) count += slot.spare_fiber.load() != nullptr ? 1U : 0U;
  return count;
}

Fiber* FiberPool::take_shared(Age age) {
  if (counts_[age] == 0) return nullptr;
  const std::lock_guard lock(lock_);
  if (free_[age] == nullptr) return nullptr;
  counts_[age] = counts_[age] - 1;
  return std::exchange(free_[age], free_[age]->next_free);
}

void FiberPool::put_shared(Fiber& fiber, Age age) {
  const std::lock_guard lock(lock_);
  fiber.next_free = std::exchange(free_[age], &fiber);
  counts_[age] += 1;
}

// It grows one ahead of need. So when the OS refuses a stack, there is a last one to do what is done at the
// limit.
Fiber* FiberPool::take_shared() {
  Fiber* fiber = nullptr;
  for (const Age age : {recent, stale, discarded}) fiber = fiber != nullptr ? fiber : take_shared(age);
  if (fiber == nullptr) fiber = grow();
  if (Fiber* const reserve = shared_count() == 0 ? grow() : nullptr) put_shared(*reserve, discarded);
  if (fiber != nullptr) return fiber;

  for (Slot& slot : slots_) {
    if (Fiber* const spare = take_spare(slot)) return spare;
  }
  return nullptr;
}

Fiber* FiberPool::grow() {
  unsigned size = size_;
  do {
    const bool was_at_limit = is_at_limit_;
    if (size + 1 >= settings_.max_fibers && !was_at_limit) is_at_limit_ = true;
    if (was_at_limit || size >= settings_.max_fibers) return nullptr;
  } while (!size_.compare_exchange_strong(size, size + 1));

  auto* const fiber = ::new (heap_.allocate_lasting(sizeof(Fiber), alignof(Fiber))) Fiber();
  fiber->pooled = true;
  if (fiber->context.create(settings_.stack_size, entry_, fiber)) {
    fiber->next_made = made_;
    while (!made_.compare_exchange_weak(fiber->next_made, fiber)) continue;
    ++made_count_;
    return fiber;
  }

  is_at_limit_ = true;
  const unsigned left = --size_;
  const unsigned made = made_count_;
  const std::string refusal = "The OS refused the stack for fiber " + std::to_string(made + 1) + ", of " +
                              std::to_string(settings_.stack_size) + " bytes. ";
  if (left == 0) abort_with(Misuse::out_of_memory, {refusal, "Lower Config::stack_size."});
  if (!has_warned_.exchange(true)) {
    warn(Misuse::out_of_memory, {refusal, "weft goes on with ", std::to_string(made),
                                 ", so fewer jobs can wait at once. Lower Config::stack_size."});
  }
  return nullptr;
}

bool FiberPool::discard_a_stack() {
  Fiber* const fiber = has_surplus() ? take_shared(stale) : nullptr;
  if (fiber == nullptr) return false;
  fiber->context.discard_unused_stack();
  put_shared(*fiber, discarded);
  return true;
}

void FiberPool::age() {
  const std::lock_guard lock(lock_);
  Fiber** end = &free_[stale];
  while (*end != nullptr) end = &(*end)->next_free;
  *end = std::exchange(free_[recent], nullptr);
  counts_[stale] += counts_[recent];
  counts_[recent] = 0;
}

}  // namespace weft::detail
