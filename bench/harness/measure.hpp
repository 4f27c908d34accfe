// Timing, and checking that what was timed gave the right answer.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <vector>

namespace bench {

using Clock = std::chrono::steady_clock;
using namespace std::chrono_literals;

inline void check(bool ok, const char* what) {
  if (ok) return;
  std::fprintf(stderr, "wrong result: %s\n", what);
  std::_Exit(1);
}

inline double to_ns(Clock::duration time) { return std::chrono::duration<double, std::nano>(time).count(); }

inline double percentile(std::vector<double> samples, std::size_t percent) {
  std::ranges::sort(samples);
  return samples[samples.size() * percent / 100];
}

inline double median(std::vector<double> samples) { return percentile(std::move(samples), 50); }

/// Median nanoseconds of run() after a warm-up. prepare() and verify() surround each run, untimed.
double median_ns(auto prepare, auto run, auto verify) {
  auto sample_for = [&](Clock::duration budget, std::size_t at_least) {
    std::vector<double> samples;
    for (const auto end = Clock::now() + budget; samples.size() < at_least || Clock::now() < end;) {
      prepare();
      const auto start = Clock::now();
      run();
      samples.push_back(to_ns(Clock::now() - start));
      verify();
    }
    return samples;
  };
  sample_for(30ms, 1);
  return median(sample_for(150ms, 3));
}

/// Median nanoseconds of compute(), which must return `expected`.
template <class T>
double median_ns_to_compute(T expected, const char* what, auto compute) {
  T result{};
  return median_ns([&] { result = {}; }, [&] { result = compute(); },
                   [&] { check(result == expected, what); });
}

}  // namespace bench
