// Reading a recording while it goes on: snapshots, and the frames around a hitch.
#include <string>

#include "inspect/live.hpp"

namespace weft::test {
namespace {

using namespace std::chrono_literals;

WEFT_SUITE(Snapshots);

void run_frame(Profiler& profiler, std::size_t jobs, Clock::duration stall = {}) {
  run_empty_jobs(jobs, "job");
  if (stall != Clock::duration{})
    schedule({.name = "stall"}, [=] { std::this_thread::sleep_for(stall); }).wait();
  work_for(2us);  // Longer than a tick of any clock.
  profiler.mark_frame();
}

TEST_P(Snapshots, LeaveTheRecordingRunning) {
  Profiler profiler;
  run_frame(profiler, 10);
  const Profile first = profiler.snapshot();
  run_frame(profiler, 20);
  EXPECT_EQ(first.spans().size(), 10U);
  EXPECT_EQ(profiler.snapshot().frames().size(), 2U);
  EXPECT_EQ(profiler.stop().spans().size(), 30U);
  EXPECT_TRUE(profiler.snapshot().spans().empty());
}

TEST_P(Snapshots, MayBeTakenByAnotherThreadWhileFramesRun) {
  Profiler profiler({.bytes_per_thread = 0, .frame_budget = 1ns, .max_hitches = 2});
  std::atomic<bool> done = false;
  std::thread reader([&] {
    for (int count = 0; count < 5; ++count) {
      const Profile profile = profiler.snapshot();
      for (const Profile::Span& span : profile.spans()) EXPECT_EQ(span.name, "job");
      EXPECT_LE(profiler.take_hitches().size(), 2U);
    }
    done = true;
  });
  while (!done) run_frame(profiler, 50);
  reader.join();
}

// On a busy machine any frame may be a hitch, so these look for the one that they have caused.
const Profile* hitch_with(const std::vector<Profile>& hitches, std::size_t frame) {
  const auto found = std::ranges::find_if(hitches, [&](const Profile& hitch) {
    return hitch.frames().front().number <= frame && frame <= hitch.frames().back().number;
  });
  return found != hitches.end() ? &*found : nullptr;
}

TEST_P(Snapshots, AHitchOutlastsTheLog) {
  Profiler profiler({.bytes_per_thread = 0, .frame_budget = 20ms, .max_hitches = 1000});
  for (std::size_t frame = 0; frame < 300; ++frame) run_frame(profiler, 50, frame == 40 ? 25ms : 0ms);
  EXPECT_TRUE(spans_named(profiler.snapshot(), "stall").empty());

  const std::vector<Profile> hitches = profiler.take_hitches();
  const Profile* const hitch = hitch_with(hitches, 40);
  ASSERT_NE(hitch, nullptr);
  ASSERT_EQ(hitch->frames().size(), 5U);
  EXPECT_EQ(spans_named(*hitch, "stall").at(0).frame, 40U);
  EXPECT_EQ(spans_named(*hitch, "job").size(), 5 * 50U);
  EXPECT_TRUE(summary_has(*hitch, "Kept around a hitch"));
  for (const Profile& each : hitches) {
    EXPECT_TRUE(std::ranges::any_of(
        each.frames(), [](const Profile::Frame& frame) { return frame.end - frame.begin > 19ms; }));
  }
  EXPECT_TRUE(profiler.take_hitches().empty());
}

TEST_P(Snapshots, HitchesAtEitherEndAreKept) {
  Profiler profiler({.frame_budget = 1ms, .frames_around_hitch = 3});
  for (std::size_t frame = 0; frame < 5; ++frame) run_frame(profiler, 1, frame % 4 == 0 ? 2ms : 0ms);
  std::ignore = profiler.stop();
  const std::vector<Profile> hitches = profiler.take_hitches();
  ASSERT_EQ(hitches.size(), 2U);
  EXPECT_EQ(hitches[0].frames().front().number, 0U);
  EXPECT_EQ(hitches[0].frames().back().number, 3U);
  EXPECT_EQ(hitches[1].frames().front().number, 1U);
  EXPECT_EQ(hitches[1].frames().back().number, 4U);
}

TEST_P(Snapshots, OfTooManyHitchesTheSlowestStay) {
  Profiler profiler({.frame_budget = 1ns, .frames_around_hitch = 0, .max_hitches = 3});
  for (int frame = 0; frame < 12; ++frame) run_frame(profiler, 1, frame * 7 % 12 * 1ms);
  const Profile all = profiler.stop();
  const auto length = [](const Profile::Frame& frame) { return frame.end - frame.begin; };
  std::vector<Profile::Frame> frames(all.frames().begin(), all.frames().end());
  std::ranges::sort(frames, std::greater(), length);

  const std::vector<Profile> hitches = profiler.take_hitches();
  ASSERT_EQ(hitches.size(), 3U);
  for (const Profile& hitch : hitches) {
    ASSERT_EQ(hitch.frames().size(), 1U);
    // Each reading of a recording measures the clock's rate anew.
    EXPECT_GT(length(all.frames()[hitch.frames()[0].number]), length(frames[2]) * 0.9);
  }
}

TEST_P(Snapshots, NoBudgetKeepsNoHitch) {
  Profiler profiler;
  for (int frame = 0; frame < 4; ++frame) run_frame(profiler, 1, 1ms);
  EXPECT_TRUE(profiler.take_hitches().empty());
}

}  // namespace
}  // namespace weft::test
