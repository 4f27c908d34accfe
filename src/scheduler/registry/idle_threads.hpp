// Which workers are searching for work, and which are asleep. wake/README.md has the protocol.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <span>

#include "platform/cpu.hpp"
#include "weft/detail/atomic.hpp"

namespace weft::detail {

/// Workers go by their slot's index. Eight share a word, so that 64 can go idle at once without queueing for
/// one cache line. Everything here is seq_cst; the caller adds the fence before it looks at the queues.
class alignas(platform::false_sharing_range) IdleThreads {
 public:
  static constexpr unsigned shard_size = 8;

  /// A byte for each state, with a bit for each worker. One that is present and in neither state is busy.
  struct alignas(platform::false_sharing_range) Shard {
    Atomic<std::uint32_t> bits{0};
  };

  explicit IdleThreads(std::span<Shard> shards) : shards_(shards) {}

  /// Plain threads are counted too. It is never too low, so a submitter that reads 0 need look no further.
  unsigned sleepers() const { return sleepers_; }
  void count_sleeper() { ++sleepers_; }
  void uncount_sleepers(unsigned count) { sleepers_ -= count; }

  void start_searching(unsigned worker) { word_of(worker).fetch_or(bit_of(worker) * (searching | present)); }
  void leave(unsigned worker) { word_of(worker).fetch_and(~(bit_of(worker) * present)); }

  /// Says whether that leaves no searcher among its neighbours.
  bool stop_searching(unsigned worker) {
    return byte_of(word_of(worker).fetch_and(~bit_of(worker)), searching) == bit_of(worker);
  }

  /// From searching.
  void fall_asleep(unsigned worker) {
    count_sleeper();
    word_of(worker).fetch_add(bit_of(worker) * (asleep - searching));
  }

  bool is_asleep(unsigned worker) const { return (word_of(worker).load() & bit_of(worker) * asleep) != 0; }

  /// Makes up to `most` sleepers among the `candidates` of a shard searchers, and gives their bits. The
  /// caller must unpark them. Always choosing the first keeps the work on threads that are warm.
  unsigned rouse(std::size_t shard, unsigned most, unsigned candidates = 0xFF) {
    Atomic<std::uint32_t>& word = shards_[shard].bits;
    for (std::uint32_t seen = word;;) {
      unsigned chosen = byte_of(seen, asleep) & candidates;
      while (count_of(chosen) > most) chosen -= std::bit_floor(chosen);
      if (chosen == 0) return 0;
      if (!word.compare_exchange_weak(seen, seen - chosen * (asleep - searching))) continue;
      uncount_sleepers(count_of(chosen));
      return chosen;
    }
  }

  /// For a sleeper itself. False if someone else has done it.
  bool rouse_self(unsigned worker) { return rouse(worker / shard_size, 1, bit_of(worker)) != 0; }

  /// A bit for each searcher of a shard.
  unsigned searchers(std::size_t shard) const { return byte_of(shards_[shard].bits, searching); }

  /// Stops counting at `enough`.
  unsigned count_searchers(unsigned enough) const {
    unsigned count = 0;
    for (std::size_t shard = 0; shard < shards_.size() && count < enough; ++shard)
      count += count_of(byte_of(shards_[shard].bits, searching));
    return std::min(count, enough);
  }

  bool is_any_worker_busy() const {
    return std::ranges::any_of(shards_, [](const Shard& shard) {
      const std::uint32_t bits = shard.bits;
      return byte_of(bits, present) != (byte_of(bits, searching) | byte_of(bits, asleep));
    });
  }

  std::size_t shard_count() const { return shards_.size(); }

 private:
  static constexpr std::uint32_t searching = 1;
  static constexpr std::uint32_t asleep = 1U << 8U;
  static constexpr std::uint32_t present = 1U << 16U;

  static unsigned byte_of(std::uint32_t bits, std::uint32_t state) { return bits / state & 0xFFU; }
  static unsigned count_of(unsigned bits) { return static_cast<unsigned>(std::popcount(bits)); }
  static unsigned bit_of(unsigned worker) { return 1U << worker % shard_size; }
  Atomic<std::uint32_t>& word_of(unsigned worker) const { return shards_[worker / shard_size].bits; }

  Atomic<unsigned> sleepers_{0};
  const std::span<Shard> shards_;
};

}  // namespace weft::detail
