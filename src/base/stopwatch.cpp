#include "base/stopwatch.hpp"

#include <algorithm>
#include <array>
#include <chrono>

namespace weft::detail {
namespace {

float sample_nanoseconds_per_tick() {
  using Clock = std::chrono::steady_clock;
  const Clock::time_point start = Clock::now();
  const std::uint64_t first_tick = platform::ticks();
  while (Clock::now() - start < std::chrono::microseconds(10) || platform::ticks() == first_tick) continue;
  const auto ticks = static_cast<float>(platform::ticks() - first_tick);
  return std::chrono::duration<float, std::nano>(Clock::now() - start).count() / ticks;
}

}  // namespace

void calibrate_stopwatch() {
  // The median, since being preempted makes a sample too large, and a jump of the counter too small.
  static const float rate = [] {
    std::array<float, 5> samples{};
    std::ranges::generate(samples, sample_nanoseconds_per_tick);
    std::ranges::sort(samples);
    return samples[samples.size() / 2];
  }();
  nanoseconds_per_tick = rate;
}

}  // namespace weft::detail
