// The stacks and pools that a burst needed go back to the OS.
#if defined(__linux__)

#include <unistd.h>

#include <array>
#include <fstream>

#include "support/handles.hpp"

namespace weft::test::burst {
namespace {

std::size_t resident_bytes() {
  std::size_t size = 0;
  std::size_t resident = 0;
  std::ifstream("/proc/self/statm") >> size >> resident;
  return resident * static_cast<std::size_t>(getpagesize());
}

constexpr std::size_t parked_jobs = 2000;
constexpr std::size_t stack_in_use = 48 * 1024;
constexpr std::size_t held_jobs = 100'000;

void park_with_a_deep_stack(jobs::Counter& missing) {
  std::array<volatile char, stack_in_use> buffer;
  for (std::size_t i = 0; i < buffer.size(); i += 1024) buffer[i] = 1;
  meet(missing);
}

void park_many() {
  jobs::Counter missing(parked_jobs);
  for (std::size_t job = 0; job < parked_jobs; ++job) schedule([&] { park_with_a_deep_stack(missing); });
  wait_all();
}

/// Gives what the process held at the peak.
std::size_t run_burst() {
  Gate gate;
  for (std::size_t job = 0; job < held_jobs; ++job)
    schedule({.after = gate.handle()}, [payload = std::array<char, 400>()] { static_cast<void>(payload); });
  jobs::Counter missing(parked_jobs + 1);
  for (std::size_t job = 0; job < parked_jobs; ++job) schedule([&] { park_with_a_deep_stack(missing); });
  missing.wait(1);
  const std::size_t peak = resident_bytes();
  missing.decrement();
  gate.open();
  wait_all();
  return peak;
}

void expect_memory_back(unsigned workers, const Action& meanwhile) {
  if (sanitized || emulated) GTEST_SKIP() << "a sanitizer or an emulator has memory of its own";
  const CheckedScheduler scheduler(workers);
  const std::size_t before = resident_bytes();
  const std::size_t peak = run_burst();
  ASSERT_GT(peak, before + parked_jobs * stack_in_use);

  const std::size_t goal = before + (peak - before) / 6;
  const auto give_up = Clock::now() + std::chrono::seconds(60);
  while (resident_bytes() > goal && Clock::now() < give_up) {
    meanwhile();
    std::this_thread::sleep_for(5 * moment);
  }
  EXPECT_LE(resident_bytes(), goal) << "it was " << before << " before, and " << peak << " at the peak";
  park_many();  // The stacks are still good.
}

void run_a_frame() {
  Scope scope;
  for (int job = 0; job < 16; ++job) scope.spawn(this_job::yield);
}

TEST(AfterABurst, AnIdleSchedulerGivesMemoryBack) { expect_memory_back(3, nothing); }

TEST(AfterABurst, ABusySchedulerGivesMemoryBack) { expect_memory_back(1, run_a_frame); }

TEST(AfterABurst, ASchedulerWithoutWorkersGivesMemoryBack) { expect_memory_back(0, run_a_frame); }

}  // namespace
}  // namespace weft::test::burst

#endif
