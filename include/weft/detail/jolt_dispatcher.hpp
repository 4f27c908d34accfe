// Hands Jolt's ready jobs to threads. It knows nothing of Jolt's types; <weft/jolt.hpp> supplies those.
//
// A Jolt job is not a weft job. The thread that waits on a barrier must run that barrier's jobs and no
// others, so it would have to take them from under weft's queues and leave stale entries there. Instead
// ready jobs wait in lists of their own, and weft is given at most one "runner" per worker to drain them.
//
// One lock guards everything. A step has some tens to hundreds of jobs, and Jolt uses 32 threads at most.
#pragma once

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstddef>
#include <mutex>
#include <thread>
#include <weft/weft.hpp>

namespace weft::detail::jolt {

using Clock = std::chrono::steady_clock;

/// Polls for at most `limit`, and says whether `condition` came true. Reading the clock paces the loop.
bool spin_until(Clock::duration limit, auto condition) {
  if (condition()) return true;
  for (const auto deadline = Clock::now() + limit; Clock::now() < deadline;) {
    if (condition()) return true;
  }
  return false;
}

/// For critical sections far shorter than a sleep. It never parks, and sleeps only if the holder is held up.
class BriefMutex {
 public:
  void lock() {
    if (!spin_until(std::chrono::microseconds(20), [this] { return mutex_.try_lock(); })) mutex_.lock();
  }
  void unlock() { mutex_.unlock(); }

 private:
  std::mutex mutex_;
};

class Work;

/// A place in a circular list. The list's head is a link with no work.
class Link {
 public:
  explicit Link(Work* work = nullptr) : work_(work) {}
  Link(const Link&) = delete;
  Link& operator=(const Link&) = delete;

  bool is_linked() const { return next_ != this; }
  Work* front() const { return next_->work_; }

  void push_back(Link& link) {
    link.previous_ = previous_;
    link.next_ = this;
    previous_->next_ = &link;
    previous_ = &link;
  }

  void unlink() {
    previous_->next_ = next_;
    next_->previous_ = previous_;
    previous_ = next_ = this;
  }

 private:
  Link* previous_ = this;
  Link* next_ = this;
  Work* work_;
};

/// Jobs that one thread may wait for: those of a barrier, or all of them.
class Group {
  friend class Dispatcher;

  /// Follows each change to `ready_` or `unfinished_`.
  void announce() {
    const bool has_news = ready_.is_linked() || unfinished_ == 0;
    // Relaxed: a hint that publishes nothing. Whoever sees it takes the lock and looks again.
    if (has_news_.load(std::memory_order_relaxed) != has_news) {
      has_news_.store(has_news, std::memory_order_relaxed);
    }
    if (has_news && waiter_is_asleep_) {
      waiter_is_asleep_ = false;
      alarm_.decrement();
    }
  }

  Link ready_;
  std::size_t unfinished_ = 0;
  bool waiter_is_asleep_ = false;
  jobs::Counter alarm_;                            // 1 while the waiter is to sleep.
  alignas(128) std::atomic<bool> has_news_{true};  // Apart, so that polling does not slow the lock's holder.
};

/// One Jolt job.
class Work {
 protected:
  Work() = default;
  ~Work() = default;

 private:
  friend class Dispatcher;

  virtual void execute() noexcept = 0;
  /// Gives up the reference that queueing took. This may destroy the job.
  virtual void release() noexcept = 0;

  Link in_all_{this};      // Linked while the job is ready and nobody has taken it.
  Link in_barrier_{this};  // The same, once it has a barrier.
  Group* barrier_ = nullptr;
  bool finished_ = false;
};

/// Made with `new`. It deletes itself once it is closed and its last runner has left, so its owner never has
/// to wait for a runner that no thread is free to start.
class Dispatcher {
 public:
  explicit Dispatcher(Clock::duration spin) : spin_(spin) {}

  /// Runs or waits for every queued job, and ends the owner's use of the dispatcher.
  void close() {
    Lock lock(mutex_);
    closing_ = true;
    all_.unfinished_ -= open_barriers_;
    all_.announce();
    finish(all_, lock);
    has_owner_ = false;
    delete_if_unused(lock);
  }

  /// While a barrier is open more jobs are likely, so idle runners linger.
  void open_barrier() {
    const Lock lock(mutex_);
    ++open_barriers_;
    ++all_.unfinished_;
    all_.announce();
  }

  void close_barrier() {
    Lock lock(mutex_);
    --open_barriers_;
    --all_.unfinished_;
    all_.announce();
    start_runners(lock);
  }

  /// Makes `work_at(0)` to `work_at(count - 1)` ready. Each brings a reference, for `Work::release`.
  void queue(std::size_t count, auto work_at) {
    Lock lock(mutex_);
    for (std::size_t i = 0; i < count; ++i) {
      Work& work = work_at(i);
      all_.ready_.push_back(work.in_all_);
      if (work.barrier_ != nullptr) offer_to_barrier(work);
    }
    all_.unfinished_ += count;
    all_.announce();
    start_runners(lock);
  }

  /// Adds jobs to a barrier. They may be blocked, ready, running or finished.
  void add(Group& barrier, std::size_t count, auto work_at) {
    const Lock lock(mutex_);
    for (std::size_t i = 0; i < count; ++i) {
      Work& work = work_at(i);
      if (work.finished_ || work.barrier_ == &barrier) continue;
      work.barrier_ = &barrier;
      ++barrier.unfinished_;
      if (work.in_all_.is_linked()) offer_to_barrier(work);
    }
    barrier.announce();
  }

  /// Runs the barrier's ready jobs on this thread until all its jobs have finished.
  void wait(Group& barrier) {
    Lock lock(mutex_);
    finish(barrier, lock);
  }

 private:
  using Lock = std::unique_lock<BriefMutex>;

  /// Jolt's jobs release their successors as their last act. Idle threads hold back for this long, so that a
  /// chain of jobs stays on the core that has its data.
  static constexpr std::chrono::nanoseconds head_start{500};

  ~Dispatcher() = default;

  static void offer_to_barrier(Work& work) {
    work.barrier_->ready_.push_back(work.in_barrier_);
    work.barrier_->announce();
  }

  /// Keeps a runner for each queued or running job, up to one per worker. A runner leaves only when nothing
  /// is ready, so no ready job is ever without one.
  void start_runners(Lock& lock) {
    if (closing_ || !all_.ready_.is_linked()) return;
    // With no workers a step's runner would only sit in a queue. A job outside any step does need one.
    const unsigned limit = std::max<unsigned>(worker_count(), open_barriers_ == 0 ? 1 : 0);
    const std::size_t wanted = std::min<std::size_t>(all_.unfinished_ - open_barriers_, limit);
    if (runners_ >= wanted) return;
    std::size_t missing = wanted - runners_;
    runners_ = wanted;
    lock.unlock();  // A submit may have to wake a worker, which takes microseconds.

    while (missing > 0 && jobs::run(jobs::Job{run_runner, this, "Jolt"})) --missing;
    if (missing == 0) return;
    lock.lock();  // The scheduler is shutting down, so the jobs are left to whoever waits for them.
    runners_ -= missing;
  }

  static void run_runner(void* dispatcher) {
    auto& self = *static_cast<Dispatcher*>(dispatcher);
    const StayOnThread stay;
    Lock lock(self.mutex_);
    self.work_on(self.all_, lock);
    --self.runners_;
    self.delete_if_unused(lock);
  }

  void delete_if_unused(Lock& lock) {
    const bool unused = !has_owner_ && runners_ == 0;
    lock.unlock();
    if (unused) delete this;
  }

  void finish(Group& group, Lock& lock) {
    if (group.unfinished_ == 0) return;
    const StayOnThread stay;
    for (work_on(group, lock); group.unfinished_ > 0; work_on(group, lock)) {
      group.waiter_is_asleep_ = true;
      group.alarm_.add();
      lock.unlock();
      group.alarm_.wait();
      lock.lock();
    }
  }

  /// Runs the group's jobs until all have finished, or none has been ready for `spin_`.
  void work_on(Group& group, Lock& lock) {
    for (bool patient = true;;) {
      if (Work* work = group.ready_.front()) {
        run(*work, lock);
        patient = true;
      } else if (patient && group.unfinished_ > 0) {
        lock.unlock();
        patient = spin_for_news(group);
        lock.lock();
      } else {
        return;
      }
    }
  }

  bool spin_for_news(const Group& group) const {
    // Relaxed: see Group::announce.
    const auto has_news = [&] { return group.has_news_.load(std::memory_order_relaxed); };
    const auto poll = [&] {
      if (has_news()) return true;
      // A runner may share a core with the thread whose job it awaits. The waiter keeps its core, since the
      // step cannot end without it.
      if (&group == &all_) std::this_thread::yield();
      return false;
    };
    while (spin_until(spin_, poll)) {
      spin_until(head_start, [] { return false; });
      if (has_news()) return true;
    }
    return false;
  }

  void run(Work& work, Lock& lock) {
    work.in_all_.unlink();
    all_.announce();
    if (work.barrier_ != nullptr) {
      work.in_barrier_.unlink();
      work.barrier_->announce();
    }
    lock.unlock();
    work.execute();

    lock.lock();
    work.finished_ = true;
    if (work.barrier_ != nullptr) {
      --work.barrier_->unfinished_;
      work.barrier_->announce();  // The last touch: its waiter may destroy it once the lock is free.
    }
    lock.unlock();
    work.release();  // Runs a user's destructors and calls the owner, so it must come before close() returns.

    lock.lock();
    --all_.unfinished_;
    all_.announce();
  }

  BriefMutex mutex_;
  std::size_t runners_ = 0;  // Submitted to weft and not yet ended.
  std::size_t open_barriers_ = 0;
  bool closing_ = false;
  bool has_owner_ = true;
  const Clock::duration spin_;
  Group all_;  // Counts queued jobs, running jobs and open barriers.
};

}  // namespace weft::detail::jolt
