// What a Profiler records of threads: their names, and the time in which they do no work.
#include <sstream>
#include <string>

#include "inspect/live.hpp"

#if defined(__linux__) && !defined(WEFT_POSIX)
#include <sched.h>

#include <ctime>
#define WEFT_TEST_THREAD_USAGE
#endif

namespace weft::test {
namespace {

using namespace std::chrono_literals;

std::string_view thread_that_ran(const Profile& profile, std::string_view name) {
  return std::ranges::find(profile.threads(), spans_named(profile, name).at(0).slot, &Profile::Thread::slot)
      ->name;
}

TEST(ThreadNames, ShowWhetherGivenBeforeOrDuringTheRecording) {
  const Scheduler scheduler({.workers = 1, .on_worker_start = [](unsigned) { set_thread_name("physics"); }});
  std::atomic<bool> has_run = false;
  Profiler profiler;
  schedule({.name = "on the worker"}, [&] { has_run = true; });
  block_until([&] { return has_run.load(); });
  std::thread([] {
    const Zone zone("on the other");
    set_thread_name(std::string("render \"1\""));
  }).join();
  const Profile profile = profiler.stop();
  EXPECT_EQ(thread_that_ran(profile, "on the worker"), "physics");
  EXPECT_EQ(thread_that_ran(profile, "on the other"), "render \"1\"");
  std::ostringstream trace;
  profile.write_trace(trace);
  EXPECT_NE(trace.str().find(R"("name":"render \"1\"")"), std::string::npos);
}

TEST(ThreadNames, EndWithTheirThread) {
  std::thread([] { set_thread_name("gone"); }).join();
  Profiler profiler;
  std::thread([] { const Zone zone("next"); }).join();
  const Profile profile = profiler.stop();
  EXPECT_TRUE(thread_that_ran(profile, "next").starts_with("thread "));
}

WEFT_SUITE(IdleTime);

TEST_P(IdleTime, IsLeftOutOfTheWorkThePathAndTheAdvice) {
  Profiler profiler;
  const Clock::time_point start = Clock::now();
  run_empty_jobs(1, "job");
  const Clock::duration rest = Clock::now() - start;
  {
    const IdleZone vsync("vsync");
    const Zone inner("driver");
    work_for(10ms + (10 * rest));
  }
  profiler.mark_frame();
  const Profile profile = profiler.stop();
  const Profile::Frame& frame = profile.frames().front();
  EXPECT_GE(frame.idle, 9ms);
  EXPECT_LE(frame.critical_path, frame.end - frame.begin - frame.idle);
  EXPECT_TRUE(spans_named(profile, "vsync").at(0).idle);
  EXPECT_TRUE(summary_has(profile, "vsync (idle)"));
}

TEST_P(IdleTime, DoesNotCoverJobsThatTheThreadRunsMeanwhile) {
  ThreadQueue main_thread("main");
  Profiler profiler;
  {
    const IdleZone limiter("limiter");
    schedule({.name = "upload", .thread = &main_thread}, [] { std::this_thread::sleep_for(5ms); }).wait();
  }
  const Profile profile = profiler.stop();
  EXPECT_GE(profile.frames().front().work, 4ms);
}

#ifdef WEFT_TEST_THREAD_USAGE

std::chrono::nanoseconds cpu_time() {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
}

void pin_to(int core) {
  cpu_set_t cores;
  CPU_ZERO(&cores);
  CPU_SET(static_cast<std::size_t>(core), &cores);
  ASSERT_EQ(sched_setaffinity(0, sizeof cores, &cores), 0);
}

TEST(Preemption, IsNotCountedAsWork) {
  if (emulated) GTEST_SKIP() << "The emulator blocks on locks of its own.";
  const CheckedScheduler scheduler(1);
  const int core = sched_getcpu();
  std::atomic<bool> has_rival = false;
  const std::jthread rival([&](const std::stop_token& stop) {
    pin_to(core);
    for (has_rival = true; !stop.stop_requested();) continue;
  });
  block_until([&] { return has_rival.load(); });
  Profile profile;
  std::atomic<bool> has_run = false;
  schedule([&] {
    pin_to(core);
    Profiler profiler;
    // In short stretches, since one in which it happens to block counts in full.
    for (int stretch = 0; stretch < 100; ++stretch) {
      const Zone zone("stretch");
      for (const auto end = cpu_time() + 500us; cpu_time() < end;) continue;
    }
    profile = profiler.stop();
    has_run = true;
  });
  block_until([&] { return has_run.load(); });
  const Profile::Frame& frame = profile.frames().front();
  EXPECT_GT(frame.preempted, 0ms);
  EXPECT_GT(frame.work, 45ms);
  EXPECT_LT(frame.work, frame.end - frame.begin - (frame.preempted / 2));
}

// It takes no recorded wait to hear of the request, so its whole life could be taken for the answer's cause.
TEST(ForeignThreads, HoldAFrameUpOnlyForAsLongAsTheyTookToAnswer) {
  const CheckedScheduler scheduler(1);
  for (const bool by_promise : {true, false}) {
    Profiler profiler;
    std::atomic<bool> is_asked = false;
    std::optional<Promise<void>> promise;
    Event answered;
    const std::jthread loader([&] {
      while (!is_asked) std::this_thread::sleep_for(1ms);
      std::this_thread::sleep_for(5ms);
      by_promise ? promise->set_value() : answered.set();
    });
    {
      const IdleZone menu("menu");
      std::this_thread::sleep_for(100ms);
    }
    const Future<void> answer = promise.emplace().get_future();
    is_asked = true;
    by_promise ? static_cast<void>(answer.wait()) : answered.wait();
    profiler.mark_frame();
    const Profile profile = profiler.stop();
    const Profile::Frame& frame = profile.frames().front();
    if (by_promise) {
      EXPECT_GT(frame.critical_path, 4ms);
    }
    EXPECT_LT(frame.critical_path, frame.end - frame.begin - (frame.idle / 2)) << by_promise;
  }
}

#endif

}  // namespace
}  // namespace weft::test
