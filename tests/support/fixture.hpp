// A scheduler for each test. This header brings in the rest of the shared helpers.
#pragma once

#include <gtest/gtest.h>

#include <chrono>
#include <memory>
#include <utility>
#include <weft/weft.hpp>

#include "support/diagnostics.hpp"
#include "support/jobs.hpp"
#include "support/probes.hpp"
#include "support/scale.hpp"

namespace weft::test {

inline Config with_workers(unsigned workers) {
  Config config;
  config.workers = workers;
  config.stall_timeout = std::chrono::seconds(45);  // Explains a hang, yet no loaded machine sets it off.
  return config;
}

inline Config with_stall_timeout(unsigned workers, std::chrono::milliseconds timeout) {
  Config config = with_workers(workers);
  config.stall_timeout = timeout;
  return config;
}

/// A scheduler that fails the test on any diagnostic that the test does not claim.
class CheckedScheduler {
 public:
  explicit CheckedScheduler(Config config) : scheduler_(std::move(config)) {}
  explicit CheckedScheduler(unsigned workers) : CheckedScheduler(with_workers(workers)) {}

  DiagnosticLog& diagnostics() { return diagnostics_; }
  void shutdown(Shutdown how) { scheduler_.shutdown(how); }

 private:
  DiagnosticLog diagnostics_;
  Scheduler scheduler_;
};

/// Runs each test under a `CheckedScheduler`. The parameter is the number of workers.
class SchedulerFixture : public testing::TestWithParam<unsigned> {
 protected:
  static Config config() { return with_workers(GetParam()); }

  void SetUp() override { restart(config()); }
  void TearDown() override { stop(); }

  void restart(Config changed) {
    stop();
    scheduler_ = std::make_unique<CheckedScheduler>(std::move(changed));
  }
  void stop() { scheduler_.reset(); }
  void shutdown(Shutdown how = Shutdown::drain) { scheduler_->shutdown(how); }
  DiagnosticLog& diagnostics() { return scheduler_->diagnostics(); }

  /// For a test whose shutdown is to give up on a promise. Nothing else in it may stand still.
  void restart_impatient() { restart(with_stall_timeout(GetParam(), std::chrono::seconds(2))); }
  void expect_to_have_given_up() { diagnostics().expect_one(Kind::stall, {"Shutdown has stood still"}); }

 private:
  std::unique_ptr<CheckedScheduler> scheduler_;
};

/// `expect_fatal`, under a scheduler with one worker.
inline void expect_misuse(Kind kind, Words words, const Action& misuse) {
  expect_fatal(kind, words, [&] {
    const Scheduler scheduler(with_workers(1));
    misuse();
  });
}

/// Runs `body` on a fiber, whose stack is far smaller than a thread's.
inline void on_a_small_stack(const Action& body) {
  const CheckedScheduler scheduler(1);
  in_job(body);
}

}  // namespace weft::test

/// Declares a `TEST_P` suite that runs with each of the given worker counts.
#define WEFT_SUITE_WITH_WORKERS(Name, ...)               \
  class Name : public ::weft::test::SchedulerFixture {}; \
  INSTANTIATE_TEST_SUITE_P(, Name, testing::Values(__VA_ARGS__), testing::PrintToStringParamName())

/// Declares a `TEST_P` suite that runs with no worker, one, and more than a small machine has cores.
#define WEFT_SUITE(Name) WEFT_SUITE_WITH_WORKERS(Name, 0U, 1U, 7U)
