// Which simulated thread runs next. All of it follows from the run's seed.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace weft::detail {

/// Half of the seeds walk at random, which finds races between neighbouring steps. The other half use PCT
/// (Burckhardt et al., "A Randomized Scheduler with Probabilistic Guarantees of Finding Bugs"): the thread of
/// the highest rank runs, and is demoted at a few random steps. That finds the bugs which need one thread to
/// be held up for long, at two or three particular places.
class Strategy {
 public:
  Strategy(std::uint64_t seed, unsigned threads);

  /// A number below `options`.
  unsigned choose(unsigned options);

  /// One of `runnable`, which is not empty. `current` has run until now, and may be among them.
  unsigned pick(std::span<const unsigned> runnable, unsigned current);

 private:
  unsigned pick_at_random(std::span<const unsigned> runnable, unsigned current);
  unsigned pick_by_rank(std::span<const unsigned> runnable, unsigned current);
  std::uint64_t draw_quantum() { return quantum_ + choose(quantum_); }

  std::uint64_t random_;
  unsigned odds_of_a_switch_ = 1;

  std::vector<std::int64_t> ranks_;  // Empty in a random walk.
  std::int64_t lowest_rank_ = 0;
  std::vector<std::uint64_t> demotions_;
  std::uint64_t step_ = 0;
  unsigned quantum_ = 0;
  std::uint64_t end_of_quantum_ = 0;
};

}  // namespace weft::detail
