// The adapter's side of JPH::JobSystem's contract, with jobs written for the purpose.
#include <gtest/gtest.h>

#include <atomic>
#include <chrono>
#include <cstddef>
#include <memory>
#include <memory_resource>
#include <numeric>
#include <optional>
#include <thread>
#include <vector>
#include <weft/jolt.hpp>
#include <weft/weft.hpp>

namespace {

JPH::JobHandle create_job(JPH::JobSystem& jobs, const JPH::JobSystem::JobFunction& function,
                          JPH::uint32 dependencies = 0) {
  return jobs.CreateJob("test", JPH::Color(0, 0, 0), function, dependencies);
}

void wait_for_jobs(JPH::JobSystem& jobs, const std::vector<JPH::JobHandle>& handles) {
  JPH::JobSystem::Barrier* barrier = jobs.CreateBarrier();
  barrier->AddJobs(handles.data(), static_cast<JPH::uint>(handles.size()));
  jobs.WaitForJobs(barrier);
  jobs.DestroyBarrier(barrier);
}

/// Counts what is asked of the default memory resource, which the adapter's pool draws on.
class CountingDefaultResource : public std::pmr::memory_resource {
 public:
  ~CountingDefaultResource() override { std::pmr::set_default_resource(previous_); }
  int allocations() const { return allocations_; }

 private:
  void* do_allocate(std::size_t size, std::size_t alignment) override {
    ++allocations_;
    return previous_->allocate(size, alignment);
  }
  void do_deallocate(void* memory, std::size_t size, std::size_t alignment) override {
    previous_->deallocate(memory, size, alignment);
  }
  bool do_is_equal(const memory_resource& other) const noexcept override { return this == &other; }

  std::atomic<int> allocations_ = 0;
  std::pmr::memory_resource* previous_ = std::pmr::set_default_resource(this);
};

class JoltJobs : public testing::TestWithParam<unsigned> {
 protected:
  std::optional<weft::Scheduler> scheduler{std::in_place, weft::Config{.workers = GetParam()}};
  // Without spinning, the paths that sleep and that restart runners are the common ones.
  std::optional<weft::JoltJobSystem> jobs{std::in_place, std::chrono::microseconds(0)};
};

TEST_P(JoltJobs, ConcurrencyCountsTheWaitingThread) {
  EXPECT_EQ(jobs->GetMaxConcurrency(), static_cast<int>(GetParam()) + 1);
}

TEST_P(JoltJobs, AChainRunsInOrder) {
  std::vector<int> order, expected(500);
  std::iota(expected.begin(), expected.end(), 0);
  std::vector<JPH::JobHandle> chain(expected.size());
  for (std::size_t i = 0; i < chain.size(); ++i) {
    const auto link = [&, i] {
      order.push_back(static_cast<int>(i));
      if (i + 1 < chain.size()) chain[i + 1].RemoveDependency();
    };
    chain[i] = create_job(*jobs, link, 1);
  }
  chain[0].RemoveDependency();
  wait_for_jobs(*jobs, chain);
  EXPECT_EQ(order, expected);
}

TEST_P(JoltJobs, JobsAndBarriersHaveNoFixedLimit) {
  std::vector<JPH::JobSystem::Barrier*> barriers(100);
  for (auto& barrier : barriers) barrier = jobs->CreateBarrier();
  std::vector<int> runs(20'000);
  for (std::size_t i = 0; i < runs.size(); ++i) {
    // Half of the jobs go to the first barrier.
    barriers[i % 2 == 0 ? 0 : i % barriers.size()]->AddJob(create_job(*jobs, [&runs, i] { ++runs[i]; }));
  }
  for (auto* barrier : barriers) jobs->DestroyBarrier(barrier);
  EXPECT_EQ(runs, std::vector<int>(runs.size(), 1));
}

TEST_P(JoltJobs, TheWaitCoversJobsAddedDuringIt) {
  JPH::JobSystem::Barrier* barrier = jobs->CreateBarrier();
  std::atomic<int> leaves = 0;
  const auto grow = [&](const auto& self, int depth) -> void {
    barrier->AddJob(create_job(*jobs, [&, depth] {
      if (depth == 0) ++leaves;
      for (int child = 0; depth > 0 && child < 2; ++child) self(self, depth - 1);
    }));
  };
  for (int round = 1; round <= 300; ++round) {
    grow(grow, 3);
    jobs->WaitForJobs(barrier);
    ASSERT_EQ(leaves, 8 * round);
  }
  jobs->DestroyBarrier(barrier);
}

TEST_P(JoltJobs, APlainThreadMayReleaseTheLastJob) {
  for (int round = 0; round < 200; ++round) {
    bool ran = false;
    const JPH::JobHandle job = create_job(*jobs, [&] { ran = true; }, 1);
    const std::jthread releaser([&] { job.RemoveDependency(); });
    wait_for_jobs(*jobs, {job});
    ASSERT_TRUE(ran);
  }
}

TEST_P(JoltJobs, TheWaiterRunsNothingButItsBarriersJobs) {
  const std::thread::id waiter = std::this_thread::get_id();
  std::atomic<int> strangers_on_waiter = 0;
  std::atomic<bool> waiting = true;
  const auto stranger = [&] {
    strangers_on_waiter += waiting && std::this_thread::get_id() == waiter ? 1 : 0;
  };

  weft::Scope scope;
  std::vector<JPH::JobHandle> own, foreign;
  for (int i = 0; i < 200; ++i) {
    scope.spawn(stranger);
    foreign.push_back(create_job(*jobs, stranger));
    own.push_back(create_job(*jobs, [] {}));
  }
  wait_for_jobs(*jobs, own);
  waiting = false;
  wait_for_jobs(*jobs, foreign);
  scope.wait();
  EXPECT_EQ(strangers_on_waiter, 0);
}

TEST_P(JoltJobs, AWaitInsideAJobDoesNotPark) {
  const auto nap = [] { weft::this_job::sleep_for(std::chrono::microseconds(100)); };
  weft::Scope scope;
  scope.spawn([&] {
    const unsigned slot = weft::thread_slot();
    for (int round = 0; round < 20; ++round) {
      wait_for_jobs(*jobs, {create_job(*jobs, nap), create_job(*jobs, nap), create_job(*jobs, nap)});
      EXPECT_EQ(weft::thread_slot(), slot);
      EXPECT_EQ(weft::live_stats().parked_fibers, 0U);
    }
  });
  scope.wait();
}

TEST_P(JoltJobs, AJobOutsideAnyBarrierStillRuns) {
  bool ran = false;
  const JPH::JobHandle job = create_job(*jobs, [&] { ran = true; });
  weft::wait_all();
  EXPECT_TRUE(ran);
  EXPECT_TRUE(job.IsDone());
  wait_for_jobs(*jobs, {job});  // A finished job must not hold up a barrier.
}

TEST_P(JoltJobs, NothingPilesUpOverManySteps) {
  const CountingDefaultResource memory;
  weft::JoltJobSystem counted;
  const auto step = [&](std::size_t job_count) {
    std::vector<JPH::JobHandle> handles(job_count);
    for (JPH::JobHandle& handle : handles) handle = create_job(counted, [] {});
    wait_for_jobs(counted, handles);
  };
  step(64);
  const int warm = memory.allocations();
  ASSERT_GT(warm, 0);

  for (int i = 0; i < 2000; ++i) step(16);
  EXPECT_EQ(memory.allocations(), warm);
  const auto queued = weft::live_stats().queued;
  EXPECT_LE(std::accumulate(queued.begin(), queued.end(), std::size_t{0}), GetParam() + 1);
}

TEST_P(JoltJobs, DestructionFinishesQueuedJobsAndFreesTheirCaptures) {
  for (int round = 0; round < 200; ++round) {
    const auto runs = std::make_shared<std::atomic<int>>(0);
    {
      const weft::StayOnThread stay;  // So the destructor cannot count on weft to run anything.
      weft::JoltJobSystem brief;
      const JPH::JobHandle second = create_job(brief, [runs] { ++*runs; }, 1);
      create_job(brief, [runs, second] {
        ++*runs;
        second.RemoveDependency();
      });
    }
    ASSERT_EQ(*runs, 2);
    ASSERT_EQ(runs.use_count(), 1);
  }
}

TEST_P(JoltJobs, TheAdapterOutlivesOneSchedulerAndServesTheNext) {
  int runs = 0;
  wait_for_jobs(*jobs, {create_job(*jobs, [&] { ++runs; })});
  scheduler.emplace(weft::Config{.workers = 2});
  create_job(*jobs, [&] { ++runs; });
  scheduler.reset();
  EXPECT_EQ(runs, 2);
  jobs.reset();
}

TEST_P(JoltJobs, JobsThatShutdownRefusedRunWhenTheAdapterEnds) {
  int runs = 0;
  scheduler->shutdown(weft::Shutdown::drain);
  create_job(*jobs, [second = create_job(*jobs, [&] { ++runs; }, 1)] { second.RemoveDependency(); });
  scheduler.reset();
  jobs.reset();
  EXPECT_EQ(runs, 1);
}

INSTANTIATE_TEST_SUITE_P(Workers, JoltJobs, testing::Values(0U, 1U, 3U), testing::PrintToStringParamName());

}  // namespace
