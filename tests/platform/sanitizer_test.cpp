// Planted faults: the annotations must leave the sanitizers able to see real ones.
#include "platform/sanitizer.hpp"

#include <gtest/gtest.h>

#include <atomic>

#include "platform/test_fiber.hpp"
#include "platform/thread_local.hpp"

namespace sanitizer_test {

using namespace platform_test;
using SanitizerDeathTest = FreshProcessTest;

#if WEFT_THREAD_SANITIZER

void race_on_two_threads() {
  static volatile int shared = 0;
  std::atomic<bool> written{false};  // Relaxed throughout, so that it orders nothing.
  TestFiber first([&](TestFiber&) {
    shared = 1;
    written.store(true, std::memory_order_relaxed);
  });
  TestFiber second([&](TestFiber&) {
    while (!written.load(std::memory_order_relaxed)) std::this_thread::yield();
    shared = shared + 1;
  });
  std::thread other([&] { second.resume(); });
  first.resume();
  other.join();
  std::abort();
}

TEST_F(SanitizerDeathTest, ARaceBetweenFibersIsFound) { EXPECT_DEATH(race_on_two_threads(), "data race"); }

#endif

#if WEFT_ADDRESS_SANITIZER

TEST_F(SanitizerDeathTest, AnOverrunOfALocalIsFoundAfterMigration) {
  TestFiber fiber([](TestFiber& self) {
    std::array<char, 8> local{};
    self.suspend();
    *static_cast<volatile char*>(opaque(local.data()) + local.size()) = 1;
  });
  fiber.resume();
  EXPECT_DEATH(fiber.resume_on_new_thread(), "stack-buffer-overflow");
}

TEST_F(SanitizerDeathTest, AUseOfPooledMemoryIsFound) {
  alignas(8) static std::array<char, 64> block;
  volatile char* const byte = opaque(block.data());
  poison(block.data(), block.size());
  EXPECT_DEATH(*byte = 1, "use-after-poison");
  unpoison(block.data(), block.size());
  *byte = 1;
}

#endif

}  // namespace sanitizer_test
