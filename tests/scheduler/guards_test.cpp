#include <thread>

#include "support/fixture.hpp"

namespace weft::test::guards_test {

WEFT_SUITE(NoParking);

TEST_P(NoParking, AParkInsideWarnsAndProceeds) {
  jobs::Counter gate(1);
  bool proceeded = false;
  RawJobs guarded;
  guarded.start(
      [&] {
        const NoParkGuard guard("command list");
        gate.wait();
        proceeded = true;
      },
      {}, "record");
  until_parked(1);
  in_job([] { this_job::sleep_for(moment); });  // The guard does not pass to other jobs.
  gate.decrement();
  guarded.wait();
  EXPECT_TRUE(proceeded);
  diagnostics().expect_one(Kind::park_under_guard, {"command list", "record"});
}

TEST_P(NoParking, GuardsNest) {
  jobs::Counter gate(1);
  RawJobs guarded;
  guarded.start([&] {
    const NoParkGuard outer("outer guard");
    {
      const NoParkGuard inner("inner guard");
    }
    gate.wait();
  });
  until_parked(1);
  gate.decrement();
  guarded.wait();
  diagnostics().expect_one(Kind::park_under_guard, {"outer guard"});
}

TEST_P(NoParking, OnlyAParkInsideCounts) {
  in_job([] {
    {
      const NoParkGuard guard("command list");
      jobs::Counter().wait();
    }
    this_job::sleep_for(moment);
  });
  EXPECT_FALSE(diagnostics().has(Kind::park_under_guard));
}

WEFT_SUITE(Staying);

TEST_P(Staying, WaitsReturnOnTheSameThread) {
  Config changed = config();
  changed.shuffle_seed = 1;
  restart(changed);
  RawJobs().start_many(8, [] {
    const StayOnThread stay;
    const std::thread::id thread = os_thread();
    jobs::Counter gate(1);
    std::thread opener([&] { gate.decrement(); });
    gate.wait();
    opener.join();
    EXPECT_EQ(os_thread(), thread);
    this_job::sleep_for(moment);
    this_job::yield();
    EXPECT_EQ(os_thread(), thread);
  });
}

TEST_P(Staying, RunsOnlyTheLoopsJoinsAndScopesBegunInside) {
  const BusyWorkers busy;
  on_thread_and_in_job([] {
    bool guarded = false;
    const Action stranger = [&] { EXPECT_FALSE(guarded); };
    Scope earlier;
    earlier.spawn(stranger);
    RawJobs strangers;

    const StayOnThread stay;
    guarded = true;
    int pieces = 0;
    Scope inside;
    inside.spawn([&] { ++pieces; });
    strangers.start(stranger, Priority::high);
    strangers.start(stranger);
    parallel_for(10, [&](std::size_t) { join([&] { ++pieces; }, [&] { ++pieces; }); });
    this_job::sleep_for(moment);
    EXPECT_EQ(inside.wait(), Outcome::done);
    EXPECT_EQ(pieces, 21);
    guarded = false;
  });
}

TEST(StayingWithWorkers, TheOnlyWorkerRunsItsOwnBackgroundScope) {
  const CheckedScheduler scheduler(1);
  std::atomic<int> finished = 0;
  RawJobs pinned;
  pinned.start([&] {
    const StayOnThread stay;
    Scope outer({.priority = Priority::background});
    outer.spawn([&] {
      Scope inner;
      inner.spawn([&] { ++finished; });
      this_job::sleep_for(moment);  // Gives the turn up, and takes it again.
      ++finished;
    });
  });
  block_until([&] { return finished == 2; });  // Without helping, so that the worker has the job.
  pinned.wait();
  in_job([] {}, Priority::background);  // The turn has been given back.
}

TEST(StayingWithWorkers, TheOnlyWorkerRunsItsOwnBackgroundLoopAndNoPlainThreadHelps) {
  const CheckedScheduler scheduler(1);
  std::atomic<int> items = 0;
  RawJobs pinned;
  pinned.start([&] {
    const StayOnThread stay;
    parallel_for(8, {.priority = Priority::background}, [&](std::size_t) {
      EXPECT_TRUE(is_worker_thread());
      ++items;
      this_job::sleep_for(moment);
    });
  });
  block_until([&] { return items != 0; });
  pinned.wait();
  EXPECT_EQ(items, 8);
  in_job([] {}, Priority::background);
}

TEST(StayingWithWorkers, OthersRunWhatTheBlockedThreadWaitsFor) {
  const CheckedScheduler scheduler(2);
  on_thread_and_in_job([] {
    const StayOnThread stay;
    const std::thread::id blocked = os_thread();
    RawJobs().start_many(100, [&] { EXPECT_NE(os_thread(), blocked); });
    EXPECT_EQ(os_thread(), blocked);
  });
}

}  // namespace weft::test::guards_test
