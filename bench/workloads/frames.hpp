// What a game's main thread sees, with pauses between its frames.
#pragma once

#include <atomic>
#include <ctime>
#include <thread>
#include <vector>

#include "harness/runtime.hpp"
#include "harness/work.hpp"

namespace bench {

/// A frame is one loop over items of 100 ns.
class Frames {
 public:
  explicit Frames(std::size_t items) : out_(items) {}

  void run_one(HasLoops auto& runtime) {
    runtime.parallel_for(out_.size(), [this](std::size_t begin, std::size_t end) {
      for (std::size_t i = begin; i < end; ++i) out_[i] += churn(i, steps_per_100ns);
    });
    ++frames_run_;
  }
  void verify(const char* what) const {
    for (std::size_t i = 0; i < out_.size(); ++i)
      check(out_[i] == frames_run_ * churn(i, steps_per_100ns), what);
  }

 private:
  std::vector<std::uint64_t> out_;
  std::uint64_t frames_run_ = 0;
};

/// Microseconds from a submit until the job starts on a thread that has been idle for 3 ms.
double wake(HasWake auto& runtime) {
  constexpr int warm_up = 10, sample_count = 101;
  const auto submitter = std::this_thread::get_id();
  std::vector<double> samples;
  for (int i = 0; i < warm_up + sample_count; ++i) {
    std::this_thread::sleep_for(3ms);
    std::atomic<bool> started = false;
    Clock::time_point start;
    auto job = [&] {
      start = Clock::now();
      check(std::this_thread::get_id() != submitter, "wake: the job ran on the submitter");
      started.store(true, std::memory_order_release);  // Carries `start` to the load below.
    };
    const auto submitted = Clock::now();
    runtime.submit_and(job, [&] {
      while (!started.load(std::memory_order_acquire)) continue;
    });
    if (i >= warm_up) samples.push_back(to_ns(start - submitted));
  }
  return median(samples) / 1e3;
}

/// Milliseconds of CPU time a frame. Each holds 0.2 ms of work, the least that a runtime can spend.
double idle_cpu(HasLoops auto& runtime) {
  auto cpu_ms_per_frame = [&](int frame_count) {
    Frames frames(2'000);
    const std::clock_t start = std::clock();
    for (int i = 0; i < frame_count; ++i) {
      frames.run_one(runtime);
      std::this_thread::sleep_for(4ms);
    }
    const double ms = static_cast<double>(std::clock() - start) * 1e3 / CLOCKS_PER_SEC;
    frames.verify("idle_cpu");
    return ms / frame_count;
  };
  cpu_ms_per_frame(10);
  return median({cpu_ms_per_frame(100), cpu_ms_per_frame(100), cpu_ms_per_frame(100)});
}

/// Milliseconds, at the 99th percentile, for a frame of 1 ms of work while 2 ms background jobs are queued.
double frame_p99(HasBackground auto& runtime, unsigned threads) {
  constexpr int warm_up = 10, sample_count = 400;
  Frames frames(10'000);
  std::atomic<unsigned> unfinished = 0;
  std::vector<double> samples;
  for (int i = 0; i < warm_up + sample_count; ++i) {
    while (unfinished < 2 * threads) {
      ++unfinished;
      runtime.submit_background([&unfinished] {
        spin_for(2ms);
        --unfinished;
      });
    }
    std::this_thread::sleep_for(500us);
    const auto start = Clock::now();
    frames.run_one(runtime);
    if (i >= warm_up) samples.push_back(to_ns(Clock::now() - start));
  }
  while (unfinished > 0) std::this_thread::sleep_for(1ms);
  frames.verify("frame_p99");
  return percentile(samples, 99) / 1e6;
}

}  // namespace bench
