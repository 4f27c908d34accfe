// The critical path, the predictions and the advice, for real recordings of programs whose answers are known.
#include <string>

#include "inspect/counted_work.hpp"

namespace weft::test {
namespace {

using detail::profiling::Advice;
using known::each_frame;
using known::work;

WEFT_SUITE(KnownAnswers);

TEST_P(KnownAnswers, PredictionsAreTheIdealTimes) {
  for (const known::Program& program : known::programs) {
    if (program.needs_a_worker && GetParam() == 0) continue;
    SCOPED_TRACE(program.name);
    const CountedWork counted(program.run);
    EXPECT_EQ(counted.analysis.critical, program.ideal(1U << 20) * CountedWork::unit);
    for (std::size_t machine = 0; machine < Profile::simulated_cores.size(); ++machine) {
      const unsigned cores = Profile::simulated_cores[machine];
      EXPECT_EQ(counted.analysis.simulated[machine], program.ideal(cores) * CountedWork::unit)
          << cores << " cores";
    }
  }
}

TEST_P(KnownAnswers, EachOverlappedFrameHasItsOwnPath) {
  const CountedWork counted(known::pipeline);
  ASSERT_EQ(counted.analysis.frames.size(), known::frames + 1);
  for (std::size_t frame = 2; frame <= known::frames; ++frame) {
    EXPECT_EQ(counted.analysis.frames[frame].path.length, 4 * CountedWork::unit);
    EXPECT_EQ(counted.analysis.frames[frame].simulated[0], 4 * CountedWork::unit);
  }
}

TEST_P(KnownAnswers, FramesMayBeMarkedByAJobThatBeganBeforeTheRecording) {
  in_job([] {
    const CountedWork counted(known::loops);
    EXPECT_EQ(counted.analysis.critical, known::frames * 4 * CountedWork::unit);
  });
}

TEST_P(KnownAnswers, WhenAnyFollowsOnlyTheWinner) {
  const CountedWork counted([] {
    Promise<void> never;
    const Future<void> loser = never.get_future();
    const Future<void> winner = async([] { work(3); });
    when_any(std::vector{loser, winner}).wait();
    work();
    known::mark_frame();
    never.set_value();
  });
  EXPECT_EQ(counted.analysis.frames[0].path.length, 4 * CountedWork::unit);
}

TEST_P(KnownAnswers, ATimeOutThatDoesNotComeTakesNoTime) {
  const CountedWork counted([] {
    with_timeout(async([] { work(50); }), std::chrono::hours(1)).wait();
    wait_all();
    work();
  });
  EXPECT_EQ(counted.analysis.critical, 51 * CountedWork::unit);
  for (const detail::profiling::Edge& edge : counted.timeline.causes) EXPECT_EQ(edge.delay, 0);
}

Task<> doze(Clock::duration time) { co_await delay(time); }

// One that is preempted just before it would sleep has less of that left, or none.
TEST_P(KnownAnswers, ASleepIsOnThePath) {
  constexpr std::chrono::milliseconds time(5);
  for (const bool is_coroutine : {false, true}) {
    const CountedWork counted([&] {
      for (int sleep = 0; sleep < 8; ++sleep)
        is_coroutine ? launch(doze(time)).wait() : schedule([&] { this_job::sleep_for(time); }).wait();
    });
    EXPECT_GT(counted.analysis.critical, std::chrono::nanoseconds(time).count());
    EXPECT_LE(counted.analysis.critical, counted.timeline.length());
  }
}

TEST_P(KnownAnswers, ASleepInAnIdleZoneTakesNoTime) {
  const CountedWork counted([] {
    const IdleZone limiter("frame limiter");
    this_job::sleep_for(std::chrono::milliseconds(20));
  });
  EXPECT_EQ(counted.analysis.critical, 0);
  EXPECT_GE(counted.analysis.idle, 19'000'000);
}

// Advice goes by a simulation of the recording's threads, so there are always four.
class KnownAdvice : public testing::Test {
 protected:
  template <class Frame>
  static std::string advice_for(Advice::Topic topic, const Frame& frame) {
    return advice_for_program(topic, [&] { each_frame(frame); });
  }

  template <class Program>
  static std::string advice_for_program(Advice::Topic topic, const Program& program) {
    const CountedWork counted(program);
    std::string text;
    for (const Advice& advice : advise(counted.timeline, counted.analysis)) {
      if (advice.topic == topic) text += advice.text;
    }
    return text;
  }

  static bool says(const std::string& advice, std::string_view words) {
    return advice.find(words) != std::string::npos;
  }

 private:
  CheckedScheduler scheduler_{3};
};

TEST_F(KnownAdvice, LongTail) {
  const auto advice_with = [](const auto& physics) {
    return advice_for(Advice::Topic::long_tail, [&] {
      Scope scope;
      scope.spawn("physics", physics);
      for (int job = 0; job < 7; ++job) scope.spawn("audio", [] { work(2); });
    });
  };
  const std::string advice = advice_with([] { work(18); });
  EXPECT_TRUE(says(advice, "\"physics\" runs for 2.16 ms") && !says(advice, "audio")) << advice;
  EXPECT_EQ(advice_with([] { work(2); }), "");
  EXPECT_EQ(advice_with([] { parallel_for(18, {.grain = 1}, known::work_on); }), "");
}

TEST_F(KnownAdvice, Resource) {
  const Resource list("draw list");
  const auto advice_with = [](const auto& submit) {
    return advice_for(Advice::Topic::resource, [&] {
      for (std::size_t pass = 0; pass < 4; ++pass) submit(pass, [] { work(2); });
      wait_all();
    });
  };
  const std::string advice =
      advice_with([&](std::size_t, auto cull) { schedule({.name = "cull", .writes = list}, cull); });
  EXPECT_TRUE(says(advice, "\"draw list\" serialises the frame: runs of \"cull\"")) << advice;
  EXPECT_EQ(advice_with([&](std::size_t, auto cull) { schedule({.reads = list}, cull); }), "");
  EXPECT_EQ(advice_with(
                [&](std::size_t pass, auto cull) { schedule({.writes = list.range(pass, pass + 1)}, cull); }),
            "");
}

TEST_F(KnownAdvice, ResourceInAGraph) {
  const Resource list("draw list");
  for (const bool writes : {true, false}) {
    TaskGraph frame;
    frame.add("clear", [] { work(); }).writes(list);
    for (int pass = 0; pass < 4; ++pass) {
      const Node cull = frame.add("cull", [] { work(2); });
      writes ? cull.writes(list) : cull.reads(list);
    }
    const std::string advice = advice_for(Advice::Topic::resource, [&] { frame.run(); });
    EXPECT_EQ(says(advice, "\"draw list\" serialises the frame: runs of \"cull\""), writes) << advice;
  }
}

TEST_F(KnownAdvice, ReadersTakeNoTurns) {
  const Resource time("time");
  EXPECT_EQ(advice_for_program(Advice::Topic::resource,
                               [&] {
                                 for (int frame = 0; frame < 8; ++frame) {
                                   schedule({.name = "tick", .writes = time}, [] { work(); });
                                   for (int job = 0; job < 4; ++job)
                                     schedule({.name = "reader", .reads = time}, [] { work(6); });
                                 }
                                 wait_all();
                               }),
            "");
}

TEST_F(KnownAdvice, Lock) {
  Mutex world("world");
  const auto advice_with = [&](unsigned outside, unsigned inside) {
    return advice_for(Advice::Topic::lock, [&] {
      Scope scope;
      for (int job = 0; job < 8; ++job) {
        scope.spawn("spawner", [&] {
          work(outside);
          const std::lock_guard lock(world);
          work(inside);
        });
      }
    });
  };
  const std::string advice = advice_with(1, 3);
  EXPECT_TRUE(says(advice, "mutex \"world\" serialises the frame: runs of \"spawner\"")) << advice;
  EXPECT_EQ(advice_with(4, 0), "");
  EXPECT_EQ(advice_for_program(Advice::Topic::lock, known::shared_mutex), "");
}

TEST_F(KnownAdvice, ASemaphoreThatOnlySignalsIsNoLock) {
  Semaphore ready(0, "ready");
  EXPECT_EQ(advice_for(Advice::Topic::lock,
                       [&] {
                         const JobHandle producer = schedule([&] {
                           for (int item = 0; item < 4; ++item) work(2), ready.release();
                         });
                         for (int item = 0; item < 4; ++item) ready.acquire(), work();
                         producer.wait();
                       }),
            "");
}

TEST_F(KnownAdvice, SerialCode) {
  const auto advice_with = [](const auto& update) {
    return advice_for(Advice::Topic::serial, [&] {
      update();
      parallel_for(16, {.grain = 1}, known::work_on);
    });
  };
  const std::string advice = advice_with([] { work(16); });
  EXPECT_TRUE(says(advice, "\"main thread\" spends 1.92 ms a frame")) << advice;
  EXPECT_EQ(advice_with([] { work(1); }), "");
  EXPECT_EQ(advice_with([] { parallel_for(16, {.grain = 1}, known::work_on); }), "");
}

TEST_F(KnownAdvice, TooSmall) {
  const auto advice_with = [](std::size_t jobs, unsigned units) {
    return advice_for(Advice::Topic::too_small, [&] {
      work();
      Scope scope;
      for (std::size_t job = 0; job < jobs; ++job) scope.spawn("particle", [=] { work(units); });
    });
  };
  const std::string advice = advice_with(1000, 0);
  EXPECT_TRUE(says(advice, "\"particle\" is too small")) << advice;
  EXPECT_EQ(advice_with(30, 1), "");
  EXPECT_EQ(advice_for(Advice::Topic::too_small,
                       [] {
                         work();
                         parallel_for(1000, {.name = "particle", .grain = 1024}, [](std::size_t) {});
                       }),
            "");
}

}  // namespace
}  // namespace weft::test
