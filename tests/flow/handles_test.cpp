#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <numeric>
#include <thread>
#include <vector>

#include "support/handles.hpp"

namespace weft::test::handles_test {

WEFT_SUITE(Handles);

TEST(EmptyHandle, IsDoneAndNeedsNoScheduler) {
  const JobHandle empty;
  empty.cancel();
  EXPECT_TRUE(empty.is_finished());
  EXPECT_TRUE(ends(empty, Outcome::done));
  EXPECT_EQ(empty.wait_for(forever), Outcome::done);
  EXPECT_EQ(empty.error(), "");
}

TEST_P(Handles, SchedulingNeverRunsTheJob) {
  const BusyWorkers busy;
  const JobHandle job = schedule({.name = "cull"}, [] { EXPECT_STREQ(this_job::name(), "cull"); });
  EXPECT_EQ(job.outcome(), Outcome::pending);
  EXPECT_FALSE(job.is_finished() || job.ran());
  EXPECT_TRUE(runs(job));
  EXPECT_TRUE(job.is_finished() && job.error().empty());
}

TEST_P(Handles, TheDiamondRunsItsLastJobOnceAfterBoth) {
  on_thread_and_in_job([] {
    for (int round = 0; round < 200; ++round) {
      std::array<int, 4> value{};
      const JobHandle a = schedule([&] { value[0] = 1; });
      const JobHandle b = schedule({.after = a}, [&] { value[1] = value[0] + 1; });
      const JobHandle c = schedule({.after = a}, [&] { value[2] = value[0] + 2; });
      schedule({.after = {b, c, b, JobHandle()}}, [&] { value[3] += value[1] * value[2]; }).wait();
      ASSERT_EQ(value[3], 6);
    }
  });
}

TEST_P(Handles, FanOutAndFanInThroughLists) {
  Gate gate;
  std::vector<int> parts(1000);
  std::vector<JobHandle> handles;
  After pushed;
  for (int& part : parts) {
    handles.push_back(schedule({.after = gate.handle()}, [&part] { ++part; }));
    pushed.push_back(handles.back());
  }
  const Action sum = [&] { EXPECT_EQ(std::accumulate(parts.begin(), parts.end(), 0), 1000); };
  const JobHandle all = combine(schedule({.after = handles}, sum), schedule({.after = pushed}, sum),
                                schedule({.after = combine(handles)}, sum));
  handles.clear();
  EXPECT_TRUE(stays_pending(all));
  gate.open();
  EXPECT_TRUE(ends(all, Outcome::done));
  EXPECT_TRUE(ends(combine(handles), Outcome::done));
}

TEST_P(Handles, DroppingOneDoesNotAffectItsJobAndWaitAllCoversBlockedJobs) {
  Trace trace;
  const Action slow = [&] {
    this_job::sleep_for(moment);
    trace.add('a');
  };
  schedule({.after = schedule({.after = schedule(slow)}, trace.step('b'))}, trace.step('c'));
  wait_all();
  EXPECT_EQ(trace.text(), "abc");
}

TEST_P(Handles, JobsAndThreadsWaitOnCopiesOfOne) {
  Gate gate;
  int value = 0;
  const JobHandle job = schedule({.after = gate.handle()}, [&] { value = 7; });
  const Action waiter = [&value, job] { EXPECT_TRUE(runs(job) && value == 7); };
  RawJobs waiters;
  waiters.start_many(10, waiter);
  until_parked(10);
  std::thread outsider(waiter);
  gate.open();
  outsider.join();
}

TEST_P(Handles, ATimedWaitGivesPendingOnlyOnceItsTimeIsUp) {
  on_thread_and_in_job([] {
    Gate gate;
    const JobHandle job = schedule({.after = gate.handle()}, nothing);
    const Clock::time_point start = Clock::now();
    EXPECT_EQ(job.wait_for(moment), Outcome::pending);
    EXPECT_TRUE(Clock::now() >= start + moment);
    EXPECT_EQ(job.wait_for(-forever), Outcome::pending);
    gate.open();
    EXPECT_EQ(job.wait_for(std::chrono::hours::max()), Outcome::done);
  });
}

TEST_P(Handles, CallablesMayBeMoveOnlyLargeAndOverAligned) {
  struct alignas(128) Large {
    std::array<char, 50'000> bytes{};
  };
  const auto large = std::make_unique<Large>();
  large->bytes.back() = 'z';
  const auto check = [](const Large& copy) {
    EXPECT_TRUE(copy.bytes.back() == 'z' && std::bit_cast<std::uintptr_t>(&copy) % alignof(Large) == 0);
  };
  EXPECT_TRUE(runs(schedule([check, copy = *large] { check(copy); })));
  EXPECT_TRUE(runs(schedule([one = std::make_unique<int>(1)]() mutable { one.reset(); })));
}

TEST_P(Handles, CapturesAreDestroyedBeforeTheWaitReturnsAlsoWhenSkipped) {
  for (int round = 0; round < 20; ++round) {
    bool destroyed = false;
    Gate gate;
    const JobHandle job = schedule({.after = gate.handle()}, [capture = slow_to_destroy(destroyed)] {});
    if (round % 2 == 0) {
      job.cancel();
    }
    gate.open();
    job.wait_for(forever);  // Leaves the job to a worker, if there is one.
    ASSERT_TRUE(destroyed);
  }
}

TEST_P(Handles, ParallelJobsTakeEveryKindOfBody) {
  std::vector<int> visits(1000);
  const auto by_index = [&](std::size_t i) { ++visits[i]; };
  const auto with_slot = [&](std::size_t i, unsigned slot) { visits[i] += slot == thread_slot() ? 1 : 0; };
  const auto by_range = [&](Range range) {
    EXPECT_TRUE(range.end - range.begin >= 64 || range.end == visits.size());
    for (std::size_t i = range.begin; i < range.end; ++i) {
      ++visits[i];
    }
  };
  JobHandle last = schedule_parallel(1000, by_index);
  last = schedule_parallel(0, {.after = last}, by_index);
  last = schedule_parallel(-5, {.after = last}, by_index);
  last = schedule_parallel(1000, {.after = last}, with_slot);
  EXPECT_TRUE(runs(schedule_parallel(visits.size(), {.after = last, .grain = 64}, by_range)));
  EXPECT_EQ(std::ranges::count(visits, 3), 1000);
}

TEST_P(Handles, AParallelJobAsksForItsCountWhenItStarts) {
  Gate gate;
  std::size_t visible = 0;
  int asked = 0;
  std::atomic<std::size_t> drawn = 0;
  const auto count = [&] {
    ++asked;
    return visible;
  };
  const JobHandle draw = schedule_parallel(count, {.after = gate.handle()}, [&](std::size_t) { ++drawn; });
  visible = 300;
  gate.open();
  EXPECT_TRUE(runs(draw));
  EXPECT_TRUE(drawn == 300 && asked == 1);
}

TEST(HandlePriorities, AJobTakesItsSubmittersAndNotItsPredecessors) {
  const CheckedScheduler scheduler(0);
  const JobHandle first = schedule({.priority = Priority::high}, expecting_priority(Priority::high));
  JobHandle second;
  in_job([&] { second = schedule({.after = first}, expecting_priority(Priority::low)); }, Priority::low);
  EXPECT_TRUE(runs(schedule({.after = second}, expecting_priority(Priority::normal))));
}

TEST(HandlesDeathTest, AJobWaitingForItself) {
  expect_misuse(Kind::wait_misuse, {"ouroboros"}, [] {
    Gate gate;
    JobHandle self;
    self = schedule({.name = "ouroboros", .after = gate.handle()}, [&] { self.wait(); });
    gate.open();
    wait_all();
  });
}

TEST(HandlesDeathTest, SchedulingWithNoScheduler) {
  expect_fatal(Kind::no_scheduler, {}, [] { schedule(nothing); });
  expect_fatal(Kind::no_scheduler, {}, [] {
    TaskGraph graph;
    graph.add(nothing);
    graph.run();
  });
}

TEST_P(Handles, AnAlwaysJobThatShutdownCancelsOrRefusesEndsCancelled) {
  const Future<void> failed = async(failing("bad header"));
  EXPECT_EQ(failed.wait(), Outcome::failed);
  const Gate unset;
  const JobHandle held = schedule({.after = {failed, unset.handle()}, .always = true}, must_not_run);
  shutdown(Shutdown::cancel);
  TaskGraph graph;
  for (const JobHandle& job : {held, schedule({.after = failed, .always = true}, must_not_run),
                               failed.then({.always = true}, must_not_run).handle(),
                               graph.launch({.after = failed, .always = true})}) {
    EXPECT_TRUE(is_skipped(job, Outcome::cancelled));
  }
}

}  // namespace weft::test::handles_test
