#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <string>
#include <utility>
#include <vector>

#include "inspect/output/profile_data.hpp"
#include "inspect/recording_builder.hpp"

namespace analysis_test {
using namespace weft::detail::profiling;
using Simulated = std::array<Nanos, simulated_cores.size()>;

std::string path_names(const ProfileData& data) {
  std::string text;
  for (const PathStep& on : data.analysis.frames[0].path.steps) {
    if (on.time == 0) continue;
    const Unit& unit = data.timeline.units[data.analysis.graph.steps[on.step].unit];
    text.append(text.empty() ? "" : " ").append(data.timeline.names[unit.name]);
  }
  return text;
}

TEST(Analysis, FramePercentilesAreByNearestRank) {
  RecordingBuilder recording(1);
  for (Nanos length = 100; length > 0; --length)
    recording.frame_marks.push_back(recording.end += length * ms);
  recording.end += us;  // No work follows the last mark, so this makes no frame.
  const ProfileData data(recording);
  EXPECT_EQ(data.timeline.frames.size(), 100U);
  EXPECT_EQ(data.analysis.frame_time.p50, 50 * ms);
  EXPECT_EQ(data.analysis.frame_time.p90, 90 * ms);
  EXPECT_EQ(data.analysis.frame_time.p99, 99 * ms);
  EXPECT_EQ(data.analysis.frame_time.max, 100 * ms);
}

TEST(Analysis, WorkRunInPlaceAndZonesAreCountedOnce) {
  RecordingBuilder recording(2);
  const UnitId outer = recording.run("outer", 1, 0, 10 * ms);
  recording.run("zone", 1, ms, 9 * ms, {.kind = Kind::zone});
  recording.run("inner", 1, 2 * ms, 6 * ms, {.parent = outer});
  const ProfileData data(recording);
  EXPECT_EQ(data.analysis.work, 10 * ms);
  EXPECT_EQ(data.threads[1].busy_share, 1.0);
  EXPECT_EQ(data.timeline.depth, (std::vector<Index>{0, 1, 2}));
  EXPECT_EQ(data.timeline.names[data.analysis.names[1].name], "outer");
  EXPECT_EQ(data.analysis.names[1].total, 6 * ms);
}

TEST(Analysis, CriticalPathFollowsTheLongerSideOfADiamond) {
  RecordingBuilder recording(1);
  const UnitId top = recording.run("top", 0, 0, ms);
  const UnitId slow = recording.run("slow", 0, ms, 6 * ms);
  const UnitId quick = recording.run("quick", 0, 6 * ms, 8 * ms);
  const UnitId bottom = recording.run("bottom", 0, 8 * ms, 9 * ms);
  for (const UnitId side : {slow, quick}) {
    recording.edge(top, side);
    recording.edge(side, bottom);
  }
  const ProfileData data(recording);
  EXPECT_EQ(path_names(data), "top slow bottom");
  EXPECT_EQ(data.analysis.critical, 7 * ms);
  EXPECT_EQ(data.analysis.simulated[0], 7 * ms);
}

TEST(Analysis, SimulationKeepsTheSerialTimeAroundAForkAndJoin) {
  RecordingBuilder recording(1);
  const UnitId main = recording.main_thread();
  recording.span(main, 0, 0, 2 * ms, Ending::counter);
  for (Nanos job = 0; job < 16; ++job) {
    recording.run("job", 0, (2 + job) * ms, (3 + job) * ms, {.parent = main, .submitted = 2 * ms});
  }
  recording.span(main, 0, 18 * ms, 19 * ms);
  recording.join(main);
  const ProfileData data(recording);
  EXPECT_EQ(data.analysis.serial, 3 * ms);
  EXPECT_EQ(data.analysis.simulated, (Simulated{11 * ms, 7 * ms, 5 * ms, 4 * ms, 4 * ms, 4 * ms}));
  EXPECT_EQ(path_names(data), "main job main");
}

TEST(Analysis, AChildStartsPartWayThroughItsParent) {
  RecordingBuilder recording(1);
  const UnitId parent = recording.run("parent", 0, 0, 10 * ms);
  recording.run("child", 0, 4 * ms, 9 * ms, {.parent = parent, .submitted = ms});
  EXPECT_EQ(ProfileData(recording).analysis.simulated[0], (1 + 5) * ms);
}

// Runs a binary tree of joins in place on one thread, and returns when it ends.
Nanos record_joins(RecordingBuilder& recording, UnitId parent, Nanos forked, Nanos begin, int depth) {
  const UnitId arm = recording.unit("arm", {.kind = Kind::join_arm, .parent = parent, .submitted = forked});
  Nanos end = begin + (depth == 0 ? ms : 1);
  for (int side = 0; side < 2 && depth > 0; ++side)
    end = record_joins(recording, arm, begin + 1, end, depth - 1);
  recording.span(arm, 0, begin, ++end);
  if (parent != none) recording.edge(arm, parent);
  return end;
}

TEST(Analysis, JoinsRecordedOnOneThreadSpreadOverMany) {
  RecordingBuilder recording(1);
  record_joins(recording, none, 0, 0, 5);
  const ProfileData data(recording);
  for (std::size_t machine = 0; machine < simulated_cores.size(); ++machine) {
    EXPECT_EQ(data.analysis.simulated[machine] / us, std::max(32 / simulated_cores[machine], 1U) * 1000);
  }
}

TEST(Analysis, LoopsSpreadAsFarAsTheirGrainAllows) {
  RecordingBuilder recording(2);
  const UnitId main = recording.main_thread();
  recording.span(main, 0, 0, 10 * ms);
  for (const unsigned slot : {0U, 1U}) {
    recording.run("loop", slot, ms, 9 * ms,
                  {.kind = Kind::loop_piece, .parent = main, .submitted = ms, .items = 800, .grain = 100});
    recording.edge(main + 1 + slot, main).until = 9 * ms;
  }
  EXPECT_EQ(ProfileData(recording).analysis.simulated,
            (Simulated{10 * ms, 6 * ms, 4 * ms, 3 * ms, 3 * ms, 3 * ms}));
}

TEST(Analysis, ALoopDoesNotWaitForACoreThatIsBusy) {
  RecordingBuilder recording(2);
  recording.run("long", 1, 0, 10 * ms);
  recording.run("loop", 0, us, 4 * ms, {.kind = Kind::loop_piece, .items = 1000});
  EXPECT_EQ(ProfileData(recording).analysis.simulated[0], 10 * ms);
}

TEST(Analysis, AZoneWithItsJobsTimesLiesInsideIt) {
  RecordingBuilder recording(1);
  recording.run("zone", 0, 0, ms, {.kind = Kind::zone});
  recording.run("job", 0, 0, ms);
  const ProfileData data(recording);
  EXPECT_EQ(data.spans[0].name, "job");
  EXPECT_EQ(data.timeline.depth, (std::vector<Index>{0, 1}));
}

TEST(Analysis, APlainThreadRunsOnceInEachFrame) {
  RecordingBuilder recording(1);
  recording.span(recording.main_thread(), 0, 0, 9 * ms);
  recording.frame_marks = {2 * ms, 4 * ms, 9 * ms};
  const NameFigures main = ProfileData(recording).analysis.names.at(0);
  EXPECT_EQ(main.count, 3);
  EXPECT_EQ(main.time.p50, 2 * ms);
  EXPECT_EQ(main.time.max, 5 * ms);
}

TEST(Analysis, AWaitFollowsOnlyWhatAnEdgeNames) {
  RecordingBuilder recording(2);
  const UnitId main = recording.main_thread();
  recording.span(main, 0, 0, ms, Ending::job);
  recording.run("unrelated", 1, ms, 7 * ms, {.parent = main, .submitted = ms});
  recording.edge(recording.run("awaited", 1, 7 * ms, 9 * ms, {.parent = main, .submitted = ms}), main);
  recording.span(main, 0, 9 * ms, 10 * ms);
  const ProfileData data(recording);
  EXPECT_EQ(path_names(data), "main awaited main");
  EXPECT_EQ(data.analysis.critical, 4 * ms);
}

TEST(Analysis, TimeOffTheCoreIsNobodysWork) {
  RecordingBuilder recording(2);
  recording.run("job", 1, 0, 10 * ms);
  recording.pauses = {{1, ms, 4 * ms, Pause::Cause::preempted}, {1, 3 * ms, 5 * ms, Pause::Cause::waiting}};
  const ProfileData data(recording);
  EXPECT_EQ(data.analysis.work, 6 * ms);
  EXPECT_EQ(data.analysis.critical, 6 * ms);
  EXPECT_EQ(data.analysis.threads[1].preempted, 2 * ms);
}

TEST(Analysis, AJunctionShowsAsEdgesBetweenJobs) {
  RecordingBuilder recording(1);
  const UnitId junction = recording.unit("", {.ready = 3 * ms, .junction = true});
  const UnitId early = recording.run("early", 0, 0, 2 * ms), late = recording.run("late", 0, 2 * ms, 3 * ms);
  const UnitId first = recording.run("first", 0, 3 * ms, 4 * ms),
               second = recording.run("second", 0, 4 * ms, 7 * ms);
  for (const UnitId cause : {early, late}) recording.edge(cause, junction);
  for (const UnitId follower : {first, second}) recording.edge(junction, follower, "", 3 * ms);
  const ProfileData data(recording);
  EXPECT_EQ(path_names(data), "early second");
  std::vector<std::pair<UnitId, UnitId>> shown;
  shown.reserve(data.timeline.edges.size());
  for (const Edge& edge : data.timeline.edges) shown.emplace_back(edge.from, edge.to);
  EXPECT_EQ(shown, (decltype(shown){{early, first}, {late, first}, {late, second}}));
}

TEST(Analysis, MoreCoresDoNotShortenASleep) {
  RecordingBuilder recording(2);
  const UnitId job = recording.unit("job");
  recording.span(job, 0, 0, ms, Ending::sleep);
  recording.span(job, 1, 6 * ms, 7 * ms);
  recording.edge(job, job, "", ms).delay = 5 * ms;
  const ProfileData data(recording);
  EXPECT_EQ(data.analysis.simulated.back(), 7 * ms);
  ASSERT_EQ(data.analysis.waits.size(), 1U);
  EXPECT_EQ(data.analysis.waits[0].reason, Ending::sleep);
  EXPECT_EQ(data.analysis.waits[0].total, 5 * ms);
}

TEST(Analysis, ALockPassesThePathFromHolderToWaiter) {
  RecordingBuilder recording(2);
  const UnitId holder = recording.run("holder", 0, 0, 5 * ms);
  const UnitId waiter = recording.unit("waiter");
  recording.span(waiter, 1, 0, ms, Ending::mutex, "lock");
  recording.span(waiter, 1, 6 * ms, 9 * ms);
  recording.hold(holder, "lock", 0, 4 * ms);
  recording.hold(waiter, "lock", 6 * ms, 9 * ms);
  const ProfileData data(recording);
  EXPECT_EQ(path_names(data), "holder waiter");
  EXPECT_EQ(data.analysis.critical, 7 * ms);
}

TEST(Analysis, BackgroundWorkAcrossFramesDoesNotHoldThemUp) {
  RecordingBuilder recording(2);
  const UnitId main = recording.main_thread();
  recording.run("streaming", 1, 0, 19 * ms, {.parent = main, .submitted = 0, .background = true});
  for (const Nanos begin : {0 * ms, 10 * ms}) {
    recording.span(main, 0, begin, begin + ms, Ending::job);
    for (const Nanos at : {begin + ms, begin + (5 * ms)}) {
      recording.run("job", 0, at, at + (4 * ms), {.parent = main, .submitted = begin + ms});
    }
    recording.span(main, 0, begin + (9 * ms), begin + (10 * ms));
    recording.join(main);
    recording.frame_marks.push_back(begin + (10 * ms));
  }
  const ProfileData data(recording);
  ASSERT_EQ(data.analysis.frames.size(), 2U);
  EXPECT_EQ(data.analysis.frames[0].work, 18 * ms);
  for (const FrameFigures& frame : data.analysis.frames) {
    EXPECT_EQ(frame.simulated[0], 10 * ms);
    EXPECT_EQ(frame.simulated[1], 6 * ms);
  }
}

TEST(Analysis, StaysWithinItsBoundsOnAnyRecording) {
  for (unsigned seed = 0; seed < 500; ++seed) {
    SCOPED_TRACE(seed);
    const ProfileData data(nonsense(seed));
    const StepGraph& graph = data.analysis.graph;
    for (Index step = 1; step < graph.steps.size(); ++step) {
      for (const Link& link : graph.links[step]) ASSERT_LT(step, link.to);
      ASSERT_LE(graph.steps[step - 1].frame, graph.steps[step].frame);
      ASSERT_LE(graph.steps[step - 1].begin, graph.steps[step].begin);
    }
    for (const auto& thread : data.threads) ASSERT_LE(thread.busy_share, 1.0);
    for (const FrameFigures& frame : data.analysis.frames) {
      ASSERT_GE(std::ranges::min(frame.simulated), 0);
      Nanos on_path = 0;
      for (const NameShare& share : frame.shares) on_path += share.critical;
      ASSERT_LE(on_path, frame.path.length);
    }
    ASSERT_FALSE(summarise(data).empty());
  }
}

}  // namespace analysis_test
