// Who is looking for work and who is asleep. docs/architecture.md argues the protocol step by step.
//
// A thread is busy, searching or asleep. The invariant: while runnable work is queued and a thread that could
// run it sleeps, some thread is searching or is about to wake one. A submitter leaves the sleepers alone if
// anyone is searching; in return every thread that stops searching looks at the queues once more afterwards.
#pragma once

#include <atomic>
#include <bit>
#include <cstdint>
#include <optional>
#include <span>

#include "platform/cpu.hpp"
#include "weft/detail/atomic.hpp"

namespace weft::detail {

/// Both counts lie in one word, so they change together. While a wake-up is under way `searching` may be too
/// low, even negative, and `sleeping` too high; both err towards waking.
class IdleCounts {
 public:
  static constexpr std::int64_t one_sleeping = 1;
  static constexpr std::int64_t one_searching = std::int64_t{1} << 32;

  explicit IdleCounts(std::int64_t word) : word_(word) {}

  std::int64_t searching() const { return word_ >> 32; }
  std::int64_t sleeping() const { return word_ & (one_searching - 1); }
  std::int64_t total() const { return searching() + sleeping(); }
  bool needs_wake() const { return searching() <= 0 && sleeping() > 0; }

 private:
  std::int64_t word_;
};

/// Threads go by their slot's position. The updates are seq_cst; the caller adds the fence that puts its next
/// look at the queues after them.
class alignas(platform::false_sharing_range) IdleThreads {
 public:
  static constexpr unsigned word_bits = 64;

  /// `sleepers` holds a zeroed bit for each position.
  explicit IdleThreads(std::span<Atomic<std::uint64_t>> sleepers) : sleepers_(sleepers) {}

  /// Relaxed: a submitter's fence orders it after the push.
  IdleCounts counts() const { return IdleCounts(counts_.load(std::memory_order_relaxed)); }

  void start_searching() { counts_.fetch_add(IdleCounts::one_searching); }

  /// Gives the counts that it leaves.
  IdleCounts stop_searching() {
    return IdleCounts(counts_.fetch_sub(IdleCounts::one_searching) - IdleCounts::one_searching);
  }

  /// From searching. The count comes first, so that it never falls short of the bits.
  void fall_asleep(unsigned position) {
    counts_.fetch_add(searching_to_sleeping);
    word_of(position).fetch_or(bit_of(position));
  }

  bool is_asleep(unsigned position) const { return (word_of(position).load() & bit_of(position)) != 0; }

  /// Back to searching. True for the one caller that did it: the sleeper itself, or one that must unpark it.
  bool rouse(unsigned position) {
    if ((word_of(position).fetch_and(~bit_of(position)) & bit_of(position)) == 0) return false;
    counts_.fetch_sub(searching_to_sleeping);
    return true;
  }

  /// Rouses the first sleeper below `end`. Always choosing the first keeps the work on threads that are warm.
  std::optional<unsigned> rouse_any(unsigned end) {
    for (unsigned base = 0; base < end; base += word_bits) {
      while (const std::uint64_t bits = word_of(base).load()) {
        const unsigned position = base + static_cast<unsigned>(std::countr_zero(bits));
        if (position >= end) return {};
        if (rouse(position)) return position;
      }
    }
    return {};
  }

 private:
  static constexpr std::int64_t searching_to_sleeping = IdleCounts::one_sleeping - IdleCounts::one_searching;

  static std::uint64_t bit_of(unsigned position) { return std::uint64_t{1} << position % word_bits; }
  Atomic<std::uint64_t>& word_of(unsigned position) const { return sleepers_[position / word_bits]; }

  Atomic<std::int64_t> counts_{0};
  const std::span<Atomic<std::uint64_t>> sleepers_;
};

}  // namespace weft::detail
