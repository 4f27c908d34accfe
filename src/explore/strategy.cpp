#include "explore/strategy.hpp"

#include <algorithm>

namespace weft::detail {

Strategy::Strategy(std::uint64_t seed, unsigned threads) : random_(seed) {
  if (choose(2) == 0) {
    odds_of_a_switch_ = 1U << choose(4);
    return;
  }
  for (unsigned thread = 0; thread < threads; ++thread) ranks_.push_back(choose(1U << 30));
  // PCT wants the length of the run. A replay has no earlier runs to learn it from, so each run guesses.
  const unsigned length = 16U << choose(choose(4) == 0 ? 10 : 4);
  for (unsigned count = 1 + choose(3); count > 0; --count) demotions_.push_back(choose(length));
  quantum_ = std::max(length, 128U);
  end_of_quantum_ = draw_quantum();
}

// SplitMix64, because the standard distributions differ between libraries.
unsigned Strategy::choose(unsigned options) {
  std::uint64_t bits = random_ += 0x9E37'79B9'7F4A'7C15;
  bits = (bits ^ (bits >> 30)) * 0xBF58'476D'1CE4'E5B9;
  bits = (bits ^ (bits >> 27)) * 0x94D0'49BB'1331'11EB;
  return static_cast<unsigned>((bits >> 32) * options >> 32);
}

unsigned Strategy::pick(std::span<const unsigned> runnable, unsigned current) {
  if (runnable.size() == 1) return runnable.front();
  return ranks_.empty() ? pick_at_random(runnable, current) : pick_by_rank(runnable, current);
}

unsigned Strategy::pick_at_random(std::span<const unsigned> runnable, unsigned current) {
  if (choose(odds_of_a_switch_) != 0 && std::ranges::count(runnable, current) != 0) return current;
  return runnable[choose(static_cast<unsigned>(runnable.size()))];
}

unsigned Strategy::pick_by_rank(std::span<const unsigned> runnable, unsigned current) {
  ++step_;
  while (ranks_.size() <= std::max(runnable.back(), current))
    ranks_.push_back(choose(1U << 30));  // Started late.
  if (std::ranges::count(demotions_, step_) != 0) ranks_[current] = --lowest_rank_;
  // Ranks alone are unfair: a thread that polls would keep the one that it waits for from ever running. The
  // quantum varies, so that it cannot always end at the same place in a loop, and shrinks, so that a run full
  // of polling stays far below the bound on its steps.
  if (step_ >= end_of_quantum_) {
    ranks_[current] = --lowest_rank_;
    quantum_ = std::max(quantum_ / 2, 8U);
    end_of_quantum_ = step_ + draw_quantum();
  }
  return std::ranges::max(runnable, {}, [this](unsigned thread) { return ranks_[thread]; });
}

}  // namespace weft::detail
