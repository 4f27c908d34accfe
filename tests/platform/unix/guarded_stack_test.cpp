#include "platform/unix/guarded_stack.hpp"

#include <gtest/gtest.h>
#include <unistd.h>

#include <csignal>

#include "platform/test_fiber.hpp"

namespace guarded_stack_test {

using namespace platform_test;

void* signal_stack() {
  stack_t stack{};
  sigaltstack(nullptr, &stack);
  return (stack.ss_flags & SS_DISABLE) != 0 ? nullptr : stack.ss_sp;
}

TEST(OverflowStack, KeepsAnExistingOneAndCleansUp) {
  std::thread([] {
    void* const original = signal_stack();  // The sanitizers may have set one.
    {
      const OverflowStack outer;
      void* const installed = signal_stack();
      EXPECT_NE(installed, nullptr);
      {
        const OverflowStack inner;
      }
      EXPECT_EQ(signal_stack(), installed);
    }
    EXPECT_EQ(signal_stack(), original);
  }).join();
}

using GuardDeathTest = FreshProcessTest;

TEST_F(GuardDeathTest, BothEndsOfTheGuardFault) {
  GuardedStack stack;
  ASSERT_TRUE(stack.map(1));
  ASSERT_GE(stack.guard().size, min_guard_size);
  touch(stack.usable().begin);
  EXPECT_DEATH(touch(stack.usable().begin - 1), "");
  EXPECT_DEATH(touch(stack.guard().begin), "");
}

void fault_elsewhere() {
  GuardedStack stack;
  if (stack.map(1)) touch(stack.guard().begin);
}

void run_reported(void (*earlier_handler)(int), void (*crash)()) {
  signal(SIGSEGV, earlier_handler);
  install_overflow_reporter(describe_watched);
  crash();
}

TEST_F(GuardDeathTest, TheProcessStillDiesByTheSignal) {
  const testing::KilledBySignal segv(SIGSEGV);
  EXPECT_EXIT(run_reported(SIG_DFL, overflow_a_fiber), segv, "the watched fiber overflowed");
  EXPECT_EXIT(run_reported(SIG_DFL, fault_elsewhere), segv, "");
  EXPECT_EXIT(run_reported(SIG_DFL, [] { raise(SIGSEGV); }), segv, "");
}

TEST_F(GuardDeathTest, AnEarlierHandlerGetsEveryFault) {
  const auto handler = [](int) { _exit(7); };
  EXPECT_EXIT(run_reported(handler, fault_elsewhere), testing::ExitedWithCode(7), "^$");
  EXPECT_EXIT(run_reported(handler, overflow_a_fiber), testing::ExitedWithCode(7), "overflowed");
}

struct sigaction beneath_later_handler;

void install_again_over_a_later_handler() {
  struct sigaction later{};
  later.sa_flags = SA_SIGINFO | SA_ONSTACK;
  later.sa_sigaction = [](int number, siginfo_t* info, void* registers) {
    beneath_later_handler.sa_sigaction(number, info, registers);
  };
  sigaction(SIGSEGV, &later, &beneath_later_handler);
  remove_overflow_reporter();
  install_overflow_reporter(describe_watched);
  overflow_a_fiber();
}

TEST_F(GuardDeathTest, ALaterHandlerMakesNoLoop) {
  EXPECT_EXIT(run_reported([](int) { _exit(7); }, install_again_over_a_later_handler),
              testing::ExitedWithCode(7), "^the watched fiber overflowed\n$");
}

TEST(OverflowReporter, RemovalRestoresTheEarlierHandler) {
  const auto handler = [] {
    struct sigaction action{};
    sigaction(SIGSEGV, nullptr, &action);
    return action.sa_handler;
  };
  const auto original = handler();
  install_overflow_reporter(describe_watched);
  EXPECT_NE(handler(), original);
  remove_overflow_reporter();
  EXPECT_EQ(handler(), original);
}

}  // namespace guarded_stack_test
