// Ways to start jobs and to bring them to a known point without relying on timing.
#pragma once

#include <atomic>
#include <chrono>
#include <cstddef>
#include <deque>
#include <functional>
#include <optional>
#include <thread>
#include <utility>
#include <weft/weft.hpp>

namespace weft::test {

using Action = std::function<void()>;
using Condition = std::function<bool()>;
using Clock = std::chrono::steady_clock;

/// A time-out or a sleep that no test lives to see the end of.
inline constexpr std::chrono::hours forever{24};
/// A time-out or a sleep that is meant to run out.
inline constexpr std::chrono::milliseconds moment{2};

inline constexpr jobs::Job empty_job{.function = [](void*) {}};

/// A raw job that calls `body`, which must outlive it.
inline jobs::Job as_job(Action& body, const char* name = nullptr) {
  return {
      .function = [](void* action) { (*static_cast<Action*>(action))(); }, .argument = &body, .name = name};
}

/// The calling OS thread. The volatile pointer keeps the compiler from reusing an answer across a wait.
inline std::thread::id os_thread() {
  static std::thread::id (*volatile const ask)() = [] { return std::this_thread::get_id(); };
  return ask();
}

/// Holds this OS thread, out of weft's sight, until the condition is true.
inline void block_until(const Condition& condition) {
  for (int polls = 0; !condition(); ++polls) {
    if (polls < 100) {
      std::this_thread::yield();
    } else {
      std::this_thread::sleep_for(std::chrono::microseconds(100));
    }
  }
}

/// Lets jobs run until the condition is true. This thread runs them only if there is no worker.
inline void run_until(const Condition& condition) {
  block_until([&] {
    while (!condition()) {
      if (worker_count() > 0 || !jobs::assist_one()) {
        return false;
      }
    }
    return true;
  });
}

inline void until_workers_sleep() {
  block_until([] { return live_stats().sleeping_workers == worker_count(); });
}

/// Lets jobs run until `count` are parked. Once the workers sleep too, each of those is on its wait list.
inline void until_parked(std::size_t count) {
  run_until([count] { return live_stats().parked_fibers == count; });
  until_workers_sleep();
}

inline std::size_t queued(Priority priority) {
  return live_stats().queued.at(static_cast<std::size_t>(priority));
}

/// Counts this job in and waits for the rest, so it returns only if all were under way at once.
inline void meet(jobs::Counter& missing) {
  missing.decrement();
  missing.wait();
}

/// Raw jobs made from lambdas, all on one counter. Waits for them when it ends.
class RawJobs {
 public:
  RawJobs() = default;
  RawJobs(const RawJobs&) = delete;
  RawJobs& operator=(const RawJobs&) = delete;
  ~RawJobs() { wait(); }

  void start(Action body, std::optional<Priority> priority = {}, const char* name = nullptr) {
    submit(as_job(bodies_.emplace_back(std::move(body)), name), priority);
  }

  void start_many(std::size_t count, Action body, std::optional<Priority> priority = {}) {
    const jobs::Job job = as_job(bodies_.emplace_back(std::move(body)));
    for (std::size_t i = 0; i < count; ++i) {
      submit(job, priority);
    }
  }

  void wait() { unfinished_.wait(); }

 private:
  void submit(jobs::Job job, std::optional<Priority> priority) {
    if (priority) {
      jobs::run(job, *priority, &unfinished_);
    } else {
      jobs::run(job, &unfinished_);
    }
  }

  std::deque<Action> bodies_;
  jobs::Counter unfinished_;
};

/// Runs `body` as a job named "host", on a fiber of its own.
inline void in_job(const Action& body, Priority priority = Priority::normal) {
  jobs::Counter running(1);  // Not the job's own counter, whose waiter might run the job in place.
  RawJobs host;
  host.start(
      [&] {
        body();
        running.decrement();
      },
      priority, "host");
  running.wait();
}

/// Runs `body` on this thread, and then in a job.
inline void on_thread_and_in_job(const Action& body) {
  body();
  in_job(body);
}

/// Keeps every worker busy while it lives, so that new jobs stay queued until this thread waits.
class BusyWorkers {
 public:
  BusyWorkers() {
    jobs_.start_many(worker_count(), [this] {
      ++busy_;
      block_until([this] { return released_.load(); });
    });
    block_until([this] { return busy_ == worker_count(); });
  }
  BusyWorkers(const BusyWorkers&) = delete;
  BusyWorkers& operator=(const BusyWorkers&) = delete;
  ~BusyWorkers() { released_ = true; }

 private:
  std::atomic<unsigned> busy_ = 0;
  std::atomic<bool> released_ = false;
  RawJobs jobs_;
};

}  // namespace weft::test
