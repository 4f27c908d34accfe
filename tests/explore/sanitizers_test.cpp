// A user's own sanitizer still sees the faults of a job that has moved to another thread.
#include <array>
#include <atomic>
#include <cstdlib>
#include <memory>
#include <thread>

#include "explore/exploring.hpp"
#include "platform/sanitizer.hpp"

#if WEFT_ADDRESS_SANITIZER
#include <sanitizer/lsan_interface.h>
#endif

namespace weft::test::sanitizers_test {

/// Runs `body` as a job that moves to another OS thread when it calls its argument. This thread calls
/// `meanwhile` once the other has started.
void migrate(const std::function<void(const Action& move)>& body, const Action& meanwhile = [] {}) {
  const CheckedScheduler scheduler(0);
  Event gate;
  RawJobs migrant;
  migrant.start([&] {
    body([&] {
      const std::thread::id before = os_thread();
      gate.wait();
      if (os_thread() == before) std::abort();
    });
  });
  until_parked(1);
  std::thread other([&] {
    gate.set();
    migrant.wait();
  });
  meanwhile();
  other.join();
}

/// A thread and a migrated job each add 1, in that order.
int add_twice(std::memory_order publish, std::memory_order observe) {
  volatile int total = 0;
  std::atomic<bool> added = false;
  migrate(
      [&](const Action& move) {
        move();
        while (!added.load(observe)) std::this_thread::yield();
        total = total + 1;
      },
      [&] {
        total = total + 1;
        added.store(true, publish);
      });
  return total;
}

/// A migrated job writes to the local that it made before it moved.
void write_to_local(std::size_t index) {
  migrate([&](const Action& move) {
    std::array<char, 8> local{};
    volatile char* volatile const bytes = local.data();
    move();
    bytes[index] = 1;
    EXPECT_EQ(local.back(), 1);
  });
}

TEST(Sanitizers, AreSilentOnCorrectJobs) {
  EXPECT_EQ(add_twice(std::memory_order_release, std::memory_order_acquire), 2);
  write_to_local(7);
}

#if WEFT_THREAD_SANITIZER
TEST(Sanitizers, FindARaceAcrossAMigration) {
  expect_death("data race", [] {
    add_twice(std::memory_order_relaxed, std::memory_order_relaxed);
    std::abort();
  });
}
#endif

#if WEFT_ADDRESS_SANITIZER
TEST(Sanitizers, FindAnOverflowAcrossAMigration) {
  expect_death("stack-buffer-overflow", [] { write_to_local(8); });
}

TEST(Sanitizers, FindAUseAfterFreeThatOnlySomeSchedulesHave) {
  expect_death("heap-use-after-free", [] {
    (void)explore([] {
      auto owner = std::make_unique<int>();
      Event done;
      Scope scope;
      scope.spawn([&done, borrowed = static_cast<volatile int*>(owner.get())] {
        done.set();
        *borrowed = 1;
      });
      done.wait();
      owner.reset();
      return true;
    });
  });
}

TEST(Sanitizers, FindALeakInARunThatEnds) {
  expect_death("detected memory leaks", [] {
    (void)explore({.runs = 10}, [] {
      const int* volatile const lost = new int();
      return lost != nullptr;
    });
    __lsan_do_leak_check();
  });
}
#endif

}  // namespace weft::test::sanitizers_test
