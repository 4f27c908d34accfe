#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <string>
#include <utility>
#include <vector>

#include "inspect/output/profile_data.hpp"
#include "inspect/recording_builder.hpp"

namespace advice_test {
using namespace weft::detail::profiling;

std::string advice_for(const Recording& recording) {
  std::string text;
  for (const Advice& advice : ProfileData(recording).analysis.advice) text += advice.text + '\n';
  return text;
}

bool says(const std::string& advice, std::string_view words) {
  return advice.find(words) != std::string::npos;
}

// Adds a frame in which two threads take the jobs in order. Jobs of 2 ms and more are called "long".
void add_frame(RecordingBuilder& recording, const std::vector<Nanos>& lengths) {
  std::array<Nanos, 2> free_at{recording.end, recording.end};
  for (const Nanos length : lengths) {
    const unsigned slot = free_at[0] <= free_at[1] ? 0 : 1;
    recording.run(length >= 2 * ms ? "long" : "short", slot, free_at[slot], free_at[slot] + length);
    free_at[slot] += length;
  }
  recording.frame_marks.push_back(recording.end);
}

std::string advice_for_jobs(const std::vector<Nanos>& lengths) {
  RecordingBuilder recording(2);
  add_frame(recording, lengths);
  return advice_for(recording);
}

TEST(Advice, NamesTheLongJobInAnyOrder) {
  std::vector<Nanos> lengths{ms, ms, 8 * ms};
  do {
    const std::string advice = advice_for_jobs(lengths);
    EXPECT_TRUE(says(advice, "\"long\" runs for 8.00 ms")) << advice;
    EXPECT_FALSE(says(advice, "\"short\"")) << advice;
  } while (std::ranges::next_permutation(lengths).found);
}

TEST(Advice, StopsOnceTheLongJobIsSplitInFour) {
  std::vector<Nanos> lengths{ms, ms, 2 * ms, 2 * ms, 2 * ms, 2 * ms};
  do {
    EXPECT_EQ(advice_for_jobs(lengths), "");
  } while (std::ranges::next_permutation(lengths).found);
}

// The main thread submits the jobs and helps with them, 200 times over. With `chained`, each follows the one
// before on a resource.
std::string advice_for_rounds(const std::vector<Nanos>& lengths, bool marked, bool chained = false) {
  RecordingBuilder recording(2);
  const UnitId main = recording.main_thread();
  for (int round = 0; round < 200; ++round) {
    const Nanos submitted = recording.end + us;
    recording.span(main, 0, recording.end, submitted, Ending::counter);
    std::array<Nanos, 2> free_at{submitted, submitted};
    UnitId previous = none;
    for (const Nanos length : lengths) {
      const unsigned slot = chained || free_at[0] <= free_at[1] ? 0 : 1;
      const UnitId job = recording.run(length >= 2 * ms ? "long" : "short", slot, free_at[slot],
                                       free_at[slot] + length, {.parent = main, .submitted = submitted});
      free_at[slot] += length;
      if (chained) recording.edge(std::exchange(previous, job), job, "data");
    }
    recording.span(main, 0, recording.end, recording.end + us);
    recording.join(main);
    if (marked) recording.frame_marks.push_back(recording.end);
  }
  return advice_for(recording);
}

TEST(Advice, IsTheSameWhetherOrNotFramesAreMarked) {
  for (const bool marked : {true, false}) {
    SCOPED_TRACE(marked);
    EXPECT_TRUE(says(advice_for_rounds({ms, ms, 8 * ms}, marked), "\"long\" runs for 8.00 ms"));
    EXPECT_EQ(advice_for_rounds({ms, 2 * ms, 2 * ms, ms, 2 * ms, 2 * ms}, marked), "");
    EXPECT_FALSE(says(advice_for_rounds({ms, ms}, marked, true), "serialises"));
    EXPECT_TRUE(says(advice_for_rounds({ms, ms, ms}, marked, true), "\"data\" serialises"));
  }
}

TEST(Advice, LeavesLongJobsAloneWhileEveryThreadIsBusy) { EXPECT_EQ(advice_for_jobs({8 * ms, 8 * ms}), ""); }

TEST(Advice, NamesASerialStageAfterAWideOne) {
  RecordingBuilder recording(2);
  add_frame(recording, std::vector<Nanos>(20, ms));
  recording.frame_marks.clear();
  const UnitId stage = recording.run("merge", 0, 10 * ms, 14 * ms);
  for (UnitId job = 0; job < stage; ++job) recording.edge(job, stage);
  EXPECT_TRUE(says(advice_for(recording), "\"merge\" runs for 4.00 ms"));
}

TEST(Advice, NamesTheJobBehindASingleHitch) {
  RecordingBuilder recording(2);
  for (int frame = 0; frame < 500; ++frame) add_frame(recording, {ms, frame == 77 ? 9 * ms : ms});
  EXPECT_TRUE(says(advice_for(recording), "\"long\" runs for 9.00 ms"));
  EXPECT_TRUE(says(advice_for(recording), "in 1 of 500 frames"));
}

TEST(Advice, CallsTinyJobsTooSmallAndGivesAGrain) {
  const std::string advice = advice_for_jobs(std::vector<Nanos>(100'000, 20));
  EXPECT_TRUE(says(advice, "\"short\" is too small")) << advice;
  EXPECT_TRUE(says(advice, "a grain of 512")) << advice;
  EXPECT_EQ(advice_for_jobs(std::vector<Nanos>(200, 512 * 20)), "");
}

TEST(Advice, DoesNotCallATreeTooSmallForItsForks) {
  RecordingBuilder recording(2);
  for (Nanos leaf = 0; leaf < 1000; ++leaf) {
    const Nanos begin = leaf * 6 * us;
    for (const Nanos fork : {0, 20})
      recording.run("arm", 0, begin + fork, begin + fork + 20, {.kind = Kind::join_arm});
    recording.run("arm", 0, begin + us, begin + (6 * us), {.kind = Kind::join_arm});
  }
  EXPECT_FALSE(says(advice_for(recording), "too small"));
}

TEST(Advice, CountsALoopsGrainInItems) {
  RecordingBuilder recording(1);
  for (Nanos piece = 0; piece < 1000; ++piece) {
    recording.run("loop", 0, piece * 600, (piece * 600) + 500,
                  {.kind = Kind::loop_piece, .items = 10, .grain = 10});
  }
  EXPECT_TRUE(says(advice_for(recording), "Try a grain of 256."));
}

TEST(Advice, NamesTheResourceThatWritersQueueFor) {
  for (const Nanos writers : {2, 6}) {
    RecordingBuilder recording(4);
    for (Nanos turn = 0; turn < writers; ++turn) {
      const UnitId writer = recording.run("cull", 1, turn * ms, (turn + 1) * ms);
      if (turn > 0) recording.edge(writer - 1, writer, "draw list");
    }
    const std::string advice = advice_for(recording);
    EXPECT_EQ(says(advice, "\"draw list\" serialises the frame: runs of \"cull\""), writers > 2) << advice;
  }
}

TEST(Advice, NamesAContendedLockAndWhoWaits) {
  for (const Nanos hold : {10 * us, 3 * ms}) {
    RecordingBuilder recording(2);
    recording.hold(recording.run("holder", 0, 0, 5 * ms), "world", ms - us, ms + hold);
    const UnitId waiter = recording.unit("spawner");
    recording.span(waiter, 1, 0, ms, Ending::mutex, "world");
    recording.span(waiter, 1, ms + hold, 8 * ms);
    recording.hold(waiter, "world", ms + hold, 5 * ms);
    const ProfileData data(recording);
    const auto advice = std::ranges::find(data.analysis.advice, Advice::Topic::lock, &Advice::topic);
    ASSERT_EQ(advice != data.analysis.advice.end(), hold > ms);
    if (hold < ms) continue;
    EXPECT_TRUE(says(advice->text, "mutex \"world\" serialises the frame: runs of \"holder\""))
        << advice->text;
    EXPECT_EQ(data.timeline.spans[advice->span].unit, waiter);
  }
}

TEST(Advice, BlamesTheSystemAndNotTheJobThatItHeldUp) {
  for (const bool is_preempted : {true, false}) {
    RecordingBuilder recording(2);
    for (int frame = 0; frame < 500; ++frame) {
      if (frame == 77 && is_preempted)
        recording.pauses.push_back({1, recording.end, recording.end + (8 * ms)});
      add_frame(recording, {ms, frame == 77 ? 9 * ms : ms});
    }
    const std::string advice = advice_for(recording);
    EXPECT_EQ(says(advice, "8.00 ms in the slowest frame, and held up \"long\""), is_preempted) << advice;
    EXPECT_EQ(says(advice, "\"long\" runs for"), !is_preempted) << advice;
  }
}

TEST(Advice, PointsAtTimeOutsideJobs) {
  RecordingBuilder recording(2);
  recording.span(recording.main_thread(), 0, 0, 10 * ms);
  recording.run("job", 1, 0, ms);
  EXPECT_TRUE(says(advice_for(recording), "\"main\" spends 10.0 ms"));
}

}  // namespace advice_test
