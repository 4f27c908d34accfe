#include "base/stopwatch.hpp"

#include <gtest/gtest.h>

namespace stopwatch_test {

using namespace weft::detail;

// A start in the future is what a counter that has jumped back looks like.
TEST(Stopwatch, ACounterThatWasResetEndsAnySpin) {
  calibrate_stopwatch();
  Stopwatch stopwatch(platform::ticks() + (std::uint64_t{1} << 50));
  EXPECT_GT(stopwatch.elapsed(), 1e12F);
  EXPECT_GT(stopwatch.lap(), 1e12F);
  EXPECT_LT(stopwatch.elapsed(), 1e12F);
}

TEST(Stopwatch, ACounterThatIsSlightlyBehindGivesAShortTime) {
  const Nanoseconds time = Stopwatch(platform::ticks() + 100'000).elapsed();
  EXPECT_GE(time, 0);
  EXPECT_LT(time, 1e12F);
}

}  // namespace stopwatch_test
