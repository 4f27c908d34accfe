// The lanes of all the slots, seen as a whole.
#pragma once

#include <atomic>
#include <span>

#include "scheduler/slot.hpp"

namespace weft::detail {

/// Bands in which to look for ready fibers, and bands in which to look for jobs.
struct Wanted {
  Bands ready = 0;
  Bands jobs = 0;
};

class alignas(platform::false_sharing_range) RunQueues {
 public:
  RunQueues(std::span<Slot> slots, unsigned in_use) : slots_(slots), in_use_(in_use) {}

  std::span<Slot> all_slots() const { return slots_; }

  /// The slots that a thread has ever had. No search goes beyond them.
  std::span<Slot> slots() const { return slots_.first(in_use_.load()); }

  /// For one thread at a time.
  void start_using(const Slot& slot) {
    if (slot.position >= in_use_.load()) in_use_ = slot.position + 1;
  }

  /// The bands that may hold work. Most programs never change it once they are under way, so asking whether
  /// anything more urgent is queued anywhere costs one cached load. Relaxed: fences order it where it
  /// matters.
  Bands active_bands() const { return active_.load(std::memory_order_relaxed); }
  bool is_active(Priority band) const { return (active_bands() & bit_of(band)) != 0; }

  /// After pushing to a band, and passing the slot's fence.
  void activate(Priority band) {
    if (!is_active(band)) [[unlikely]] {
      active_.fetch_or(bit_of(band));
      platform::full_fence();  // So that the caller's look at the sleepers comes after it.
    }
  }

  /// Marks a band as empty, unless it is not; false then, and the caller must announce it as if it had
  /// pushed.
  [[nodiscard]] bool deactivate(Priority band, const Slot& own);

  /// After this, the caller sees every push whose pusher missed what the caller stored before it.
  void synchronise(const Slot& own) const;

  /// How many lanes hold such work, counting a long one twice, up to `enough`.
  unsigned count(Wanted wanted, unsigned enough) const;
  bool has(Wanted wanted) const { return count(wanted, 1) != 0; }

 private:
  const std::span<Slot> slots_;
  Atomic<unsigned> in_use_;
  Atomic<Bands> active_{bit_of(Priority::normal)};
};

}  // namespace weft::detail
