// What a Profiler records of real jobs.
#include <sstream>
#include <string>

#include "inspect/live.hpp"

namespace weft::test {
namespace {

WEFT_SUITE(Profiling);

TEST_P(Profiling, RecordsEveryJobInItsFrameAndListsEveryWorker) {
  Profiler profiler;
  for (int frame = 0; frame < 3; ++frame) {
    run_empty_jobs(100, "job");
    work_for(std::chrono::microseconds(2));  // Longer than a tick of any clock.
    profiler.mark_frame();
  }
  const Profile profile = profiler.stop();

  ASSERT_EQ(profile.spans().size(), 300U);
  for (std::size_t i = 0; i < 300; ++i) {
    EXPECT_EQ(profile.spans()[i].name, "job");
    EXPECT_EQ(profile.spans()[i].frame, i / 100);
    EXPECT_EQ(profile.spans()[i].ending, Profile::Ending::finished);
  }
  ASSERT_EQ(profile.threads().size(), GetParam() + 1);
  EXPECT_EQ(profile.threads().back().name, "main thread");
  EXPECT_EQ(profile.threads().back().slot, thread_slot());
}

TEST_P(Profiling, JobsThatRunBackToBackKeepTheirOwnNamesAndTimes) {
  constexpr std::size_t groups = 100, plain_per_group = 99;  // Enough for several blocks of the log.
  Profiler profiler;
  Scope scope;
  for (std::size_t group = 0; group < groups; ++group) {
    for (std::size_t i = 0; i < plain_per_group; ++i) scope.spawn("plain", [] {});
    scope.spawn("slow", [] { work_for(std::chrono::microseconds(50)); });
  }
  scope.wait();
  const Profile profile = profiler.stop();

  EXPECT_EQ(spans_named(profile, "plain").size(), groups * plain_per_group);
  const auto slow = spans_named(profile, "slow");
  ASSERT_EQ(slow.size(), groups);
  for (const Profile::Span& span : slow) EXPECT_GE(span.end - span.begin, std::chrono::microseconds(45));
  for (const Profile::Span& span : profile.spans()) ASSERT_EQ(span.ending, Profile::Ending::finished);
}

TEST_P(Profiling, AParkSplitsAJobAndItsZone) {
  Profiler profiler;
  Event gate("gate");
  unsigned slot_before = 0, slot_after = 0;
  RawJobs jobs;
  const auto pass_gate = [&] {
    const Zone zone("zone");
    slot_before = thread_slot();
    gate.wait();
    slot_after = thread_slot();
  };
  jobs.start(pass_gate, {}, "waiter");
  until_parked(1);
  gate.set();
  jobs.wait();
  const Profile profile = profiler.stop();

  for (const char* const name : {"waiter", "zone"}) {
    const auto spans = spans_named(profile, name);
    ASSERT_EQ(spans.size(), 2U) << name;
    EXPECT_EQ(spans[0].ending, Profile::Ending::event);
    EXPECT_EQ(spans[0].waited_for, "gate");
    EXPECT_EQ(spans[0].slot, slot_before);
    EXPECT_EQ(spans[1].ending, Profile::Ending::finished);
    EXPECT_EQ(spans[1].slot, slot_after);
  }
}

TEST_P(Profiling, AZoneOnAPlainThreadSpansItsWaits) {
  Profiler profiler;
  {
    const Zone zone("zone");
    this_job::sleep_for(moment);
  }
  const Profile profile = profiler.stop();
  ASSERT_EQ(profile.spans().size(), 1U);
  EXPECT_GT(profile.spans()[0].end - profile.spans()[0].begin, moment / 2);
}

TEST_P(Profiling, ALoopsPiecesAddUpToItsItems) {
  constexpr std::size_t count = 5000;
  Profiler profiler;
  parallel_for(count, {.name = "loop"}, [](std::size_t i) {
    if (i % 1000 == 500) const Zone zone("inside");
  });
  const Profile profile = profiler.stop();

  std::ostringstream out;
  profile.write_trace(out);
  const std::string trace = out.str(), key = "\"items\":";
  std::size_t items = 0;
  for (auto at = trace.find(key); at != std::string::npos; at = trace.find(key, at + 1)) {
    items += std::stoul(trace.substr(at + key.size(), 20));
  }
  EXPECT_EQ(items, count);
  EXPECT_EQ(spans_named(profile, "inside").size(), 5U);
}

TEST_P(Profiling, RecordsBothArmsOfAJoin) {
  Profiler profiler;
  join([] {}, [] {});
  const Profile profile = profiler.stop();
  ASSERT_EQ(profile.spans().size(), 2U);
  for (const Profile::Span& span : profile.spans()) EXPECT_EQ(span.kind, Profile::Kind::join_arm);
}

TEST_P(Profiling, StartsAndStopsInsideAJob) {
  Profile profile;
  in_job([&] {
    Profiler profiler;
    run_empty_jobs(10, "child");
    this_job::sleep_for(moment);
    const Zone zone("open");
    profile = profiler.stop();
  });
  EXPECT_EQ(spans_named(profile, "child").size(), 10U);
  EXPECT_EQ(spans_named(profile, "host").back().ending, Profile::Ending::cut_off);
  ASSERT_EQ(spans_named(profile, "open").size(), 1U);
  EXPECT_EQ(spans_named(profile, "open")[0].ending, Profile::Ending::cut_off);
}

TEST_P(Profiling, OverlappingProfilersEachGetTheirOwnStretch) {
  Profiler first;
  run_empty_jobs(1, "early");
  work_for(std::chrono::microseconds(2));
  Profiler second;
  run_empty_jobs(1, "shared");
  const Profile early = first.stop();
  run_empty_jobs(1, "late");
  const Profile late = second.stop();

  ASSERT_EQ(early.spans().size(), 2U);
  EXPECT_EQ(early.spans()[1].name, "shared");
  ASSERT_EQ(late.spans().size(), 2U);
  EXPECT_EQ(late.spans()[0].name, "shared");
  first.mark_frame();
  EXPECT_TRUE(first.stop().spans().empty());
}

TEST_P(Profiling, KeepsTheNewestWholeFramesWhenFull) {
  constexpr std::size_t frames = 300, jobs = 100;
  Profiler profiler({.bytes_per_thread = 0});
  for (std::size_t frame = 0; frame < frames; ++frame) {
    run_empty_jobs(jobs, "job");
    work_for(std::chrono::microseconds(2));
    profiler.mark_frame();
  }
  const Profile profile = profiler.stop();

  ASSERT_FALSE(profile.spans().empty());
  const std::size_t dropped = profile.spans().front().frame;
  EXPECT_GT(dropped, 0U);
  EXPECT_EQ(profile.spans().size(), (frames - dropped) * jobs);
  EXPECT_TRUE(summary_has(profile, "the oldest " + std::to_string(dropped) + " frames"));
}

TEST_P(Profiling, KeepsTheNewestEventsOfAFrameThatDoesNotFit) {
  Profiler profiler({.bytes_per_thread = 0});
  run_empty_jobs(1, "oldest");
  run_empty_jobs(10'000, "job");
  run_empty_jobs(1, "newest");
  profiler.mark_frame();
  const Profile profile = profiler.stop();
  EXPECT_TRUE(spans_named(profile, "oldest").empty());
  EXPECT_EQ(spans_named(profile, "newest").size(), 1U);
  EXPECT_TRUE(summary_has(profile, "Dropped to bound memory"));
}

TEST_P(Profiling, StartsAndStopsWhileJobsParkAndThreadsComeAndGo) {
  std::atomic<bool> done = false;
  std::atomic<unsigned> rounds = 0;
  Mutex mutex("mutex");
  const auto one_round = [&] {
    Scope scope;
    for (int job = 0; job < 8; ++job) {
      scope.spawn("job", [&] {
        const Zone zone("zone");
        parallel_for(64, {.name = "loop"}, [](std::size_t i) {
          if (i == 40) this_job::yield();
        });
        const std::lock_guard lock(mutex);
        this_job::yield();
      });
    }
  };
  std::thread churn([&] {
    for (; !done; ++rounds) std::thread(one_round).join();
  });
  for (int repeat = 0; repeat < 20; ++repeat) {
    Profiler profiler({.bytes_per_thread = 0});
    const unsigned enough = rounds + 2;
    block_until([&] { return rounds >= enough; });
    const Profile profile = profiler.stop();
    for (const Profile::Span& span : profile.spans()) {
      EXPECT_TRUE(span.name == "job" || span.name == "zone" || span.name == "loop") << span.name;
      EXPECT_LE(span.begin, span.end);
    }
  }
  done = true;
  churn.join();
}

TEST(ProfilerLifetime, MayStartBeforeTheSchedulerAndStopAfterIt) {
  Profiler profiler;
  {
    const Zone zone("before");
  }
  for (int life = 0; life < 2; ++life) {
    const CheckedScheduler scheduler(2);
    run_empty_jobs(5, "job");
  }
  {
    const Zone zone("after");
  }
  const Profile profile = profiler.stop();

  EXPECT_EQ(profile.spans().size(), 12U);
  ASSERT_EQ(profile.threads().size(), 3U);
  EXPECT_EQ(profile.spans().front().slot, 2U);
  EXPECT_EQ(profile.spans().back().slot, 2U);
}

TEST(ProfilerLifetime, ThreadsWithoutASchedulerGetALaneEach) {
  Profiler profiler;
  {
    const Zone outer("main");
    std::thread([] { const Zone zone("other"); }).join();
  }
  const Profile profile = profiler.stop();
  ASSERT_EQ(profile.spans().size(), 2U);
  EXPECT_NE(profile.spans()[0].slot, profile.spans()[1].slot);
}

TEST(ProfilerNames, AreCutAtTheLimit) {
  Profiler profiler;
  {
    const Zone zone(intern(std::string(100'000, 'x')));
  }
  const Profile profile = profiler.stop();
  ASSERT_EQ(profile.spans().size(), 1U);
  EXPECT_EQ(profile.spans()[0].name, std::string(1024, 'x'));
}

}  // namespace
}  // namespace weft::test
