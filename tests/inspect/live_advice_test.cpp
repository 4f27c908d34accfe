// The known answers, on a real clock. That advice stops is tested on made-up recordings, in advice_test.cpp:
// here a job that the OS has held up really is a long tail.
#include "inspect/live.hpp"

namespace weft::test {
namespace {

TEST(LiveAdvice, NamesTheLongJobOfThree) {
  using std::chrono::milliseconds;
  const CheckedScheduler scheduler(1);
  Profiler profiler;
  for (int frame = 0; frame < 10; ++frame) {
    const Clock::time_point start = Clock::now();
    std::atomic<int> short_ones = 2;
    const auto work = [&] {
      work_for(milliseconds(1));
      --short_ones;
    };
    Scope scope;
    scope.spawn("physics", [&] {
      // About 8 ms, and longer on a machine that holds up the others.
      block_until([&] { return short_ones == 0; });
      work_for(3 * (Clock::now() - start));
    });
    scope.spawn("audio", work);
    scope.spawn("input", work);
    scope.wait();
    profiler.mark_frame();
  }
  const Profile profile = profiler.stop();
  EXPECT_TRUE(summary_has(profile, "\"physics\" runs for")) << profile.summary();
}

TEST(LiveAdvice, CallsTinyJobsTooSmall) {
  if (sanitized || emulated) GTEST_SKIP() << "No job is tiny in this build.";
  const CheckedScheduler scheduler(1);
  const Clock::time_point start = Clock::now();
  Profiler profiler;
  run_empty_jobs(100'000, "particle");
  if (Clock::now() - start > std::chrono::milliseconds(500)) {
    GTEST_SKIP() << "The machine is so busy that scheduling is not where the time went.";
  }
  const Profile profile = profiler.stop();
  EXPECT_EQ(profile.spans().size(), 100'000U);
  EXPECT_TRUE(summary_has(profile, "\"particle\" is too small")) << profile.summary();
}

}  // namespace
}  // namespace weft::test
