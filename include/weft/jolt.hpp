// Runs Jolt Physics on weft. Header-only, so that it is compiled with the user's Jolt flags.
#pragma once

// Jolt's other headers need this one first.
#include <Jolt/Jolt.h>

#include <Jolt/Core/JobSystem.h>

#include <chrono>
#include <cstddef>
#include <memory>
#include <memory_resource>
#include <mutex>
#include <utility>
#include <weft/detail/jolt_dispatcher.hpp>
#include <weft/weft.hpp>

namespace weft {

/// A job system to pass to `JPH::PhysicsSystem::Update`, from a plain thread or from inside a job. Several
/// worlds may step through one at the same time. It has no limit on jobs or barriers, and once warm it
/// allocates nothing.
///
/// The thread that waits on a barrier stays on its OS thread and runs only that barrier's jobs. Every Jolt
/// job runs under `StayOnThread`, and must not throw.
///
/// A `Scheduler` must be alive while jobs are made, but the two may be created and destroyed in either order.
class JoltJobSystem final : public JPH::JobSystem {
 public:
  JoltJobSystem() : JoltJobSystem(std::chrono::microseconds(50)) {}

  /// `spin` is how long a thread with nothing to do polls for the step's next job. After that a worker goes
  /// back to weft's other jobs, and the waiting thread sleeps.
  explicit JoltJobSystem(std::chrono::microseconds spin) : dispatcher_(new detail::jolt::Dispatcher(spin)) {}

  /// Finishes the jobs that are ready or running. No `JPH::JobHandle` may outlive it.
  ~JoltJobSystem() override { dispatcher_->close(); }

  /// The workers and the waiting thread.
  int GetMaxConcurrency() const override { return static_cast<int>(worker_count()) + 1; }

  JPH::JobHandle CreateJob(const char* name, JPH::ColorArg color, const JobFunction& function,
                           JPH::uint32 dependencies = 0) override {
    Job* job = create<PooledJob>(name, color, this, function, dependencies);
    JPH::JobHandle handle(job);  // First, since a queued job may finish at once.
    if (dependencies == 0) QueueJob(job);
    return handle;
  }

  Barrier* CreateBarrier() override {
    Barrier* barrier = create<PooledBarrier>(*dispatcher_);
    dispatcher_->open_barrier();
    return barrier;
  }

  /// Waits for any jobs that the barrier still has.
  void DestroyBarrier(Barrier* barrier) override {
    WaitForJobs(barrier);
    dispatcher_->close_barrier();
    destroy(static_cast<PooledBarrier*>(barrier));
  }

  void WaitForJobs(Barrier* barrier) override {
    dispatcher_->wait(static_cast<PooledBarrier*>(barrier)->group);
  }

 private:
  class PooledJob final : public Job, public detail::jolt::Work {
   public:
    using Job::Job;

   private:
    void execute() noexcept override { Execute(); }
    void release() noexcept override { Release(); }
  };

  struct PooledBarrier final : Barrier {
    explicit PooledBarrier(detail::jolt::Dispatcher& owner) : dispatcher(owner) {}

    void AddJob(const JPH::JobHandle& handle) override { AddJobs(&handle, 1); }

    void AddJobs(const JPH::JobHandle* handles, JPH::uint count) override {
      dispatcher.add(group, count, [&](std::size_t i) -> PooledJob& {
        return *static_cast<PooledJob*>(handles[i].GetPtr());
      });
    }

    // Never called, since no job is told of its barrier. Jolt links the two with relaxed atomics, which would
    // not show the waiter the writes of a job that finished just before it was added.
    void OnJobFinished(Job*) override {}

    detail::jolt::Dispatcher& dispatcher;
    detail::jolt::Group group;
  };

  void QueueJob(Job* job) override { QueueJobs(&job, 1); }

  void QueueJobs(Job** ready, JPH::uint count) override {
    dispatcher_->queue(count, [&](std::size_t i) -> PooledJob& {
      ready[i]->AddRef();
      return *static_cast<PooledJob*>(ready[i]);
    });
  }

  void FreeJob(Job* job) override { destroy(static_cast<PooledJob*>(job)); }

  // Constructors and destructors run outside the lock: a job's function may hold handles to other jobs.
  template <class T, class... Arguments>
  T* create(Arguments&&... arguments) {
    std::unique_lock lock(pool_mutex_);
    void* memory = pool_.allocate(sizeof(T), alignof(T));
    lock.unlock();
    return ::new (memory) T(std::forward<Arguments>(arguments)...);
  }

  template <class T>
  void destroy(T* object) {
    std::destroy_at(object);
    const std::lock_guard lock(pool_mutex_);
    pool_.deallocate(object, sizeof(T), alignof(T));
  }

  detail::jolt::BriefMutex pool_mutex_;
  std::pmr::unsynchronized_pool_resource pool_;
  detail::jolt::Dispatcher* dispatcher_;
};

}  // namespace weft
