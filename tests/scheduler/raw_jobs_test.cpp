
#include <atomic>
#include <string>
#include <string_view>
#include <thread>
#include <vector>

#include "support/fixture.hpp"

namespace weft::test::raw_jobs_test {

WEFT_SUITE(Submitting);

void increment(void* number) { ++*static_cast<int*>(number); }

TEST_P(Submitting, CountsTheJobButNeverRunsIt) {
  const BusyWorkers busy;
  int runs = 0;
  jobs::Counter counter;
  EXPECT_TRUE(jobs::run({.function = increment, .argument = &runs}, &counter));
  EXPECT_EQ(counter.value(), 1);
  EXPECT_EQ(runs, 0);
  counter.wait();
  EXPECT_EQ(runs, 1);
}

TEST_P(Submitting, ABurstRunsEachJobOnce) {
  on_thread_and_in_job([] {
    for (const std::size_t size : {std::size_t{0}, std::size_t{1}, std::size_t{9}, scaled(100'000)}) {
      std::vector<int> runs(size);
      std::vector<jobs::Job> burst;
      burst.reserve(size);
      for (int& count : runs) {
        burst.push_back({.function = increment, .argument = &count});
      }
      jobs::Counter counter;
      EXPECT_TRUE(jobs::run(burst, &counter));
      burst.assign(size, empty_job);  // The span is not needed once run() returns.
      counter.wait();
      EXPECT_EQ(runs, std::vector<int>(size, 1));
    }
  });
}

TEST_P(Submitting, ABurstIsCountedBeforeAnyOfItRuns) {
  jobs::Counter counter;
  jobs::Counter missing(50);
  Action look = [&] {
    EXPECT_EQ(counter.value(), 50);
    meet(missing);
  };
  jobs::run(std::vector<jobs::Job>(50, as_job(look)), Priority::high, &counter);
  counter.wait();
}

TEST_P(Submitting, ABurstReachesEveryWorker) {
  until_workers_sleep();
  std::atomic<unsigned> running = 0;
  const Condition all_running = [&] { return running == worker_count(); };
  Action hold = [&] {
    EXPECT_TRUE(is_worker_thread());
    ++running;
    block_until(all_running);
  };
  jobs::run(std::vector<jobs::Job>(worker_count(), as_job(hold)));
  block_until(all_running);
  wait_all();
}

TEST_P(Submitting, QueuesHaveNoLimit) {
  const BusyWorkers busy;
  const std::size_t count = scaled(200'000);
  std::size_t runs = 0;
  RawJobs many;
  many.start_many(count, [&] { ++runs; });
  EXPECT_EQ(queued(Priority::normal), count);
  many.wait();
  EXPECT_EQ(runs, count);
}

TEST_P(Submitting, AJobKnowsItsName) {
  EXPECT_FALSE(this_job::cancelled());
  in_job([] {
    RawJobs().start([] { EXPECT_STREQ(this_job::name(), "child"); }, {}, "child");
    EXPECT_STREQ(this_job::name(), "host");
    EXPECT_FALSE(this_job::cancelled());
  });
}

TEST_P(Submitting, InternKeepsOneCopyOfAName) {
  const char* name = intern(std::string("chunk ") + std::to_string(7));
  EXPECT_STREQ(name, "chunk 7");
  EXPECT_EQ(intern(std::string_view("chunk 77").substr(0, 7)), name);
  EXPECT_NE(intern("chunk 8"), name);
}

TEST_P(Submitting, ARawJobsFailureIsLost) {
  in_job([] { this_job::fail("no disk"); });
  shutdown();
  diagnostics().expect_one(Kind::lost_failure, {"host", "no disk"});
}

TEST_P(Submitting, AssistOneRunsOneJobUntilItEndsOrParks) {
  const BusyWorkers busy;
  EXPECT_FALSE(jobs::assist_one());
  jobs::Counter gate(1);
  Trace trace;
  RawJobs started;
  started.start_many(2, trace.step('a'));
  EXPECT_TRUE(jobs::assist_one());
  EXPECT_EQ(trace.text(), "a");
  EXPECT_TRUE(jobs::assist_one());
  started.start([&] {
    trace.add('b');
    gate.wait();
    trace.add('c');
  });
  EXPECT_TRUE(jobs::assist_one());
  EXPECT_FALSE(jobs::assist_one());
  EXPECT_EQ(trace.text(), "aab");
  gate.decrement();
}

WEFT_SUITE(Parking);

/// Parks its caller until someone takes the fiber out and resumes it.
class Berth {
 public:
  void park() {
    jobs::park(
        [](void* context, jobs::Fiber fiber) {
          auto* self = static_cast<Berth*>(context);
          self->fiber_.assign(1, fiber);
          self->occupied_ = true;
          return true;
        },
        this);
  }

  jobs::Fiber take() {
    block_until([this] { return occupied_.exchange(false); });
    return fiber_.front();
  }

 private:
  std::vector<jobs::Fiber> fiber_;
  std::atomic<bool> occupied_ = false;
};

TEST_P(Parking, AnotherThreadResumesEachParkOnce) {
  on_thread_and_in_job([] {
    const jobs::Fiber self = jobs::current_fiber();
    Berth berth;
    int resumes = 0;
    std::thread waker([&] {
      for (int round = 0; round < 200; ++round) {
        const jobs::Fiber parked = berth.take();
        EXPECT_TRUE(parked == self);
        ++resumes;
        jobs::resume(parked);
      }
    });
    for (int round = 1; round <= 200; ++round) {
      berth.park();
      EXPECT_EQ(resumes, round);
      EXPECT_TRUE(jobs::current_fiber() == self);
    }
    waker.join();
  });
}

TEST_P(Parking, FalseFromPublishCallsItOff) {
  on_thread_and_in_job([] {
    int calls = 0;
    jobs::park(
        [](void* context, jobs::Fiber) {
          increment(context);
          return false;
        },
        &calls);
    EXPECT_EQ(calls, 1);
  });
}

TEST_P(Parking, TheFiberIsSafeToResumeFromPublish) {
  on_thread_and_in_job([] {
    int calls = 0;
    for (int round = 0; round < 1000; ++round) {
      jobs::park(
          [](void* context, jobs::Fiber fiber) {
            increment(context);
            jobs::resume(fiber);
            return true;
          },
          &calls);
    }
    EXPECT_EQ(calls, 1000);
  });
}

TEST_P(Parking, ThreadsAndJobsHaveFibersOfTheirOwn) {
  const jobs::Fiber main_thread = jobs::current_fiber();
  EXPECT_TRUE(jobs::current_fiber() == main_thread);
  std::thread([&] { EXPECT_FALSE(jobs::current_fiber() == main_thread); }).join();
  in_job([&] {
    const jobs::Fiber outer = jobs::current_fiber();
    EXPECT_FALSE(outer == main_thread);
    in_job([&] { EXPECT_FALSE(jobs::current_fiber() == outer); });
  });
}

TEST(ParkingInPlace, AChildRunInPlaceSharesItsWaitersFiber) {
  const CheckedScheduler scheduler(0);
  in_job([] {
    const jobs::Fiber parent = jobs::current_fiber();
    RawJobs().start([&] { EXPECT_TRUE(jobs::current_fiber() == parent); });
  });
}

}  // namespace weft::test::raw_jobs_test
