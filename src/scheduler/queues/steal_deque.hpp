// The work-stealing deque, after the THE protocol of Cilk-5.
//
// The owner pushes and pops at the newest end without a lock. Everyone else takes the lock, and may then take
// any items, and look at them first. The two meet as in Dekker's algorithm:
//
//     pop()                            lock()
//     store the shorter tail           store `locked`
//     fence                            fence
//     load `locked`, then the head     load the tail
//
// One fence comes first. If it is the owner's, the thief sees the shorter deque. If it is the thief's, the
// owner finds it locked, or the head moved, and then takes the lock as well.
//
// A push may not fail or allocate, so a full ring moves its older half to a list that is linked through the
// items themselves. Other threads can post to that list.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <concepts>
#include <cstdint>
#include <mutex>

#include "base/chain.hpp"
#include "base/spin_lock.hpp"
#include "platform/fence.hpp"
#include "weft/detail/work.hpp"

namespace weft::detail {

template <std::int64_t Capacity>
class alignas(platform::cache_line) StealDeque {
 public:
  /// A hint, unless the caller has ordered it with fences. In this order, so that an item which is pushed
  /// before the last one is taken is never missed together with that, nor one that is being spilled.
  std::int64_t size() const {
    const std::int64_t head = head_.load();
    const std::int64_t overflow = overflow_size_.load();
    return overflow + std::max<std::int64_t>(tail_.load() - head, 0);
  }
  /// Changes whenever the oldest item in the ring is taken.
  std::int64_t head() const { return head_.load(std::memory_order_relaxed); }

  /// For the owner.
  WEFT_ALWAYS_INLINE void push(Work& item) {
    if (own_tail() - known_head_ == Capacity && room() == 0) [[unlikely]] {
      spill();
    }
    const std::int64_t tail = own_tail();
    cell(tail).item = &item;
    cell(tail).group = item.group;
    move_tail_to(tail + 1);
  }

  /// For the owner, after a push and a fence: whether that may be the only item. As size(), but quicker.
  WEFT_ALWAYS_INLINE bool was_empty() const { return own_tail() - head_.load() <= 1 && size() <= 1; }

  /// For any thread. The item becomes the oldest. `prepare` runs under the lock.
  template <std::invocable Prepare>
  void post(Work& item, const Prepare& prepare) {
    const std::lock_guard lock(lock_);
    prepare();
    item.overflow_of = this;
    item.previous = nullptr;
    item.next = oldest_;
    (oldest_ != nullptr ? oldest_->previous : newest_) = &item;
    oldest_ = &item;
    count_overflow(1);
  }

  /// For thieves that are choosing a victim. It shares a cache line with size().
  struct Hints {
    Relaxed<std::uint64_t> dealt_at;  // The tick at which the owner last got a share of a loop.
    Relaxed<unsigned> depth;          // In how many loops and joins the oldest item is nested, at least.
  };
  Hints& hints() { return hints_; }
  const Hints& hints() const { return hints_; }

  /// For the owner: the newest item, or null. With a `group`, null if the newest is not its member; but a
  /// concurrent extract() can make it another's, so check.
  WEFT_ALWAYS_INLINE Work* pop(const JobGroup* group = nullptr) {
    const std::int64_t last = own_tail() - 1;
    const std::int64_t head = this->head();
    if (last < head) return overflow_size_.load(std::memory_order_relaxed) != 0 ? pop_locked(group) : nullptr;
    if (group != nullptr && cell(last).group != group) return nullptr;

    move_tail_to(last);
    platform::full_fence();  // Pairs with the one in lock().
    if (!lock_.is_locked() && this->head() == head) [[likely]] {
      return cell(last).item;
    }
    move_tail_to(last + 1);
    return pop_locked(nullptr);
  }

  void lock() {
    lock_.lock();
    platform::fence_after_update();  // Pairs with the one in pop().
  }
  bool try_lock() {
    if (!lock_.try_lock()) return false;
    platform::fence_after_update();  // As in lock().
    return true;
  }
  void unlock() { lock_.unlock(); }

  /// The rest is for whoever has the lock.
  Work* take_oldest() {
    return take_oldest_if([](const JobGroup*) { return true; });
  }

  /// The oldest item for which `is_wanted(its group)`.
  template <class Predicate>
  Work* take_oldest_if(const Predicate& is_wanted) {
    for (Work* item = oldest_; item != nullptr; item = item->next) {
      if (is_wanted(item->group)) return &unlink(*item);
    }
    const std::int64_t head = this->head();
    for (std::int64_t position = head, tail = published_tail(); position < tail; ++position) {
      if (!is_wanted(cell(position).group)) continue;
      Work* const item = cell(position).item;
      for (; position > head; --position) cell(position) = cell(position - 1);
      move_head_to(head + 1);
      return item;
    }
    return nullptr;
  }

  /// Takes the older half of the ring, or some of the overflow. Gives one item, and pushes the others to the
  /// caller's own deque.
  Work* steal_half(StealDeque& own) {
    const std::int64_t head = this->head();
    const std::int64_t count = std::min((published_tail() - head + 1) / 2, own.room() + 1);
    if (count <= 0) {
      Work* const first = oldest_ != nullptr ? &unlink(*oldest_) : nullptr;
      const std::int64_t more = std::min({overflow_size_.load() / 2, Capacity / 8, own.room()});
      for (std::int64_t i = 0; i < more; ++i) own.push(unlink(*oldest_));
      return first;
    }

    std::int64_t own_tail = own.own_tail();
    for (std::int64_t i = 1; i < count; ++i) {
      platform::prefetch_to_write(cell(head + i).item);
      own.cell(own_tail++) = cell(head + i);
    }
    if (count > 1) own.move_tail_to(own_tail);
    Work* const first = cell(head).item;
    move_head_to(head + count);
    return first;
  }

  /// Moves the items of the ring for which `is_wanted(item, its group)` to the front of `taken`.
  template <class Predicate>
  void extract_from_ring(const Predicate& is_wanted, Chain<Work>& taken) {
    const std::int64_t head = this->head();
    std::int64_t kept = published_tail();
    if (kept <= head) return;
    for (std::int64_t position = kept; position-- > head;) {
      if (is_wanted(*cell(position).item, cell(position).group)) {
        taken.push_front(*cell(position).item);
      } else if (--kept != position) {
        cell(kept) = cell(position);
      }
    }
    if (kept != head) move_head_to(kept);
  }

  /// The same for all items, which may take long.
  template <class Predicate>
  void extract(const Predicate& is_wanted, Chain<Work>& taken) {
    extract_from_ring(is_wanted, taken);
    for (Work* next = newest_; next != nullptr;) {
      Work& item = *next;
      next = item.previous;
      if (is_wanted(item, item.group)) taken.push_front(unlink(item));
    }
  }

  /// The same for one item, in bounded time.
  void extract_one(Work& wanted, Chain<Work>& taken) {
    if (wanted.overflow_of == this) return taken.push_front(unlink(wanted));
    extract_from_ring([&](const Work& item, const JobGroup*) { return &item == &wanted; }, taken);
  }

 private:
  friend struct DebugLayout;

  // The group is here so that the owner can tell whose an item is without taking it.
  struct Cell {
    Relaxed<Work*> item;
    Relaxed<const JobGroup*> group;
  };

  Cell& cell(std::int64_t position) { return cells_[static_cast<std::size_t>(position) % Capacity]; }

  std::int64_t own_tail() const { return own_tail_; }
  // Release: carries the cells and the items to published_tail().
  void move_tail_to(std::int64_t tail) { tail_.store(own_tail_ = tail, std::memory_order_release); }
  // Acquire: pairs with the owner's stores, and carries the items.
  std::int64_t published_tail() const { return tail_.load(std::memory_order_acquire); }

  // Release and acquire pair with each other, so that a cell is filled again only after it has been read.
  void move_head_to(std::int64_t head) { head_.store(head, std::memory_order_release); }
  std::int64_t room() {
    return Capacity - (own_tail() - (known_head_ = head_.load(std::memory_order_acquire)));
  }

  // Relaxed: only the lock's holder writes it, and it publishes nothing.
  void count_overflow(std::int64_t change) {
    overflow_size_.store(overflow_size_.load(std::memory_order_relaxed) + change, std::memory_order_relaxed);
  }

  Work& unlink(Work& item) {
    (item.previous != nullptr ? item.previous->next : oldest_) = item.next;
    (item.next != nullptr ? item.next->previous : newest_) = item.previous;
    item.overflow_of = nullptr;
    count_overflow(-1);
    return item;
  }

  WEFT_NOINLINE void spill() {
    const std::lock_guard lock(lock_);
    const std::int64_t end = own_tail() - Capacity / 2;
    const std::int64_t begin = std::min(head(), end);
    for (std::int64_t position = begin; position < end; ++position) {
      Work& item = *cell(position).item;
      item.overflow_of = this;
      if (item.group != nullptr && !item.group->has_overflowed) item.group->has_overflowed = true;
      item.next = nullptr;
      item.previous = newest_;
      (newest_ != nullptr ? newest_->next : oldest_) = &item;
      newest_ = &item;
    }
    count_overflow(end - begin);
    if (begin != end) move_head_to(end);
    known_head_ = end;
  }

  // Publishes the items before it takes them off the count, so that size() misses none.
  void refill() {
    const std::int64_t count = std::min(overflow_size_.load(), Capacity / 2);
    for (std::int64_t i = count; i-- > 0; newest_ = newest_->previous) {
      newest_->overflow_of = nullptr;
      cell(own_tail() + i) = {newest_, newest_->group};
    }
    (newest_ != nullptr ? newest_->next : oldest_) = nullptr;
    known_head_ = head();
    tail_.store(own_tail_ += count);
    overflow_size_.store(overflow_size_.load() - count);
  }

  WEFT_NOINLINE Work* pop_locked(const JobGroup* group) {
    const std::lock_guard lock(lock_);
    if (own_tail() == head()) refill();
    const std::int64_t last = own_tail() - 1;
    if (last < head() || (group != nullptr && cell(last).group != group)) return nullptr;
    move_tail_to(last);
    return cell(last).item;
  }

  // All that a thief looks at first is in one cache line.
  Atomic<std::int64_t> head_{0};
  Atomic<std::int64_t> tail_{0};
  Atomic<std::int64_t> overflow_size_{0};
  SpinLock lock_;
  Work* oldest_ = nullptr;  // Of the overflow.
  Work* newest_ = nullptr;
  Hints hints_;

  // The owner's copies, so that a push need not wait for that line before it writes to it.
  alignas(platform::cache_line) std::int64_t own_tail_ = 0;
  std::int64_t known_head_ = 0;  // Never ahead of the real one, or more than Capacity behind the tail.

  alignas(platform::cache_line) std::array<Cell, static_cast<std::size_t>(Capacity)> cells_{};
};

}  // namespace weft::detail
