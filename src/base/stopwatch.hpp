// Short intervals, measured cheaply. Good for heuristics; deadlines use the steady clock.
#pragma once

#include <algorithm>
#include <cstdint>

#include "platform/cpu.hpp"
#include "weft/detail/relaxed.hpp"

namespace weft::detail {

using Nanoseconds = float;

inline constinit Relaxed<float> nanoseconds_per_tick{1};

/// Measures the rate of the tick counter, in some microseconds. Later calls do nothing.
void calibrate_stopwatch();

class Stopwatch {
 public:
  Stopwatch() = default;
  explicit Stopwatch(std::uint64_t start_tick) : start_(start_tick) {}

  /// Never negative.
  Nanoseconds elapsed() const { return since_start(platform::ticks()); }

  /// The time so far; then it starts again.
  Nanoseconds lap() {
    const std::uint64_t present = platform::ticks();
    const Nanoseconds time = since_start(present);
    start_ = present;
    return time;
  }

 private:
  // The distance either way. A core whose counter is slightly behind then gives a short time, and a counter
  // that a suspend has reset gives a long one, as if it had run on.
  Nanoseconds since_start(std::uint64_t present) const {
    const std::uint64_t ticks = std::min(present - start_, start_ - present);
    return static_cast<float>(static_cast<std::int64_t>(ticks)) * nanoseconds_per_tick;
  }

  std::uint64_t start_ = platform::ticks();
};

/// Spins until `is_done()`, and says so, or until `limit` has passed.
template <class Condition>
bool spin_until(Nanoseconds limit, const Condition& is_done) {
  if (is_done()) return true;
  for (const Stopwatch stopwatch; stopwatch.elapsed() < limit;) {
    platform::cpu_relax();
    if (is_done()) return true;
  }
  return false;
}

}  // namespace weft::detail
