#include "platform/linux/guarded_stack.hpp"

#include <gtest/gtest.h>
#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

#include <csignal>
#include <deque>
#include <fstream>
#include <map>
#include <string>
#include <vector>

#include "platform/test_fiber.hpp"
#include "platform/thread.hpp"
#include "support/scale.hpp"
#include "weft/scheduler.hpp"

namespace guarded_stack_test {

using namespace platform_test;

void touch(std::uintptr_t address) { *reinterpret_cast<volatile char*>(address) = 1; }

std::size_t resident_pages(AddressRange range) {
  std::vector<unsigned char> pages(range.size / 4096);  // qemu-user answers in the host's pages.
  EXPECT_EQ(mincore(reinterpret_cast<void*>(range.begin), range.size, pages.data()), 0);
  return static_cast<std::size_t>(
      std::ranges::count_if(pages, [](unsigned char page) { return page % 2 == 1; }));
}

TEST(GuardedStack, IsCommittedAPageAtATime) {
  GuardedStack stack;
  ASSERT_TRUE(stack.map(8 * 1024 * 1024));
  EXPECT_EQ(resident_pages(stack.usable()), 0U);
  touch(stack.usable().begin + stack.usable().size / 2);
  EXPECT_EQ(resident_pages(stack.usable()), 1U);
}

// The end of each of the process's mappings, by its start.
std::map<std::uintptr_t, std::uintptr_t> read_mappings() {
  std::map<std::uintptr_t, std::uintptr_t> mappings;
  std::ifstream file("/proc/self/maps");
  for (std::string line; std::getline(file, line);) {
    mappings[std::stoul(line, nullptr, 16)] = std::stoul(line.substr(line.find('-') + 1), nullptr, 16);
  }
  return mappings;
}

// gcore copies a mapping only as far as its first guard.
bool is_alone_in_mapping(const GuardedStack& stack,
                         const std::map<std::uintptr_t, std::uintptr_t>& mappings) {
  const auto found = mappings.find(stack.usable().begin);
  return found != mappings.end() && found->second == stack.usable().begin + stack.usable().size;
}

TEST(GuardedStack, HasAMappingToItselfUpToTheDefaultLimitOnFibers) {
  if (weft::test::emulated || thread_sanitizer) GTEST_SKIP() << "no core is made of such a process";
  // The second round shows that a freed stack no longer counts.
  for (int round = 0; round < 2; ++round) {
    std::deque<GuardedStack> stacks(weft::Config().max_fibers);
    for (GuardedStack& stack : stacks) ASSERT_TRUE(stack.map(1));
    const auto mappings = read_mappings();
    for (const GuardedStack& stack : stacks) ASSERT_TRUE(is_alone_in_mapping(stack, mappings));
  }
}

TEST(Thread, KeepsTheStartOfALongName) {
  std::array<char, 16> name{};
  std::thread([&] {
    name_this_thread("a name of more than fifteen bytes");
    pthread_getname_np(pthread_self(), name.data(), name.size());
  }).join();
  EXPECT_STREQ(name.data(), "a name of more ");
}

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

TEST_F(GuardDeathTest, AStackBeyondTheProtectedOnesIsGuardedToo) {
  if (weft::test::emulated || most_protected_guards() > 500'000) GTEST_SKIP() << "that takes too many stacks";
  std::deque<GuardedStack> stacks(most_protected_guards() + 1);
  for (GuardedStack& stack : stacks) ASSERT_TRUE(stack.map(1));
  touch(stacks.back().usable().begin);
  EXPECT_DEATH(touch(stacks.back().usable().begin - 1), "");
  EXPECT_DEATH(touch(stacks.back().guard().begin), "");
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
