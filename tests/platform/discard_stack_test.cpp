#include <gtest/gtest.h>

#include <array>
#include <cstdint>

#include "platform/test_fiber.hpp"

#if defined(__linux__)
#include <sys/mman.h>
#include <unistd.h>
#endif

namespace discard_stack_test {

using namespace platform_test;

/// Uses half of the stack, and gives an address near the deepest point.
std::uintptr_t go_deep(TestFiber& fiber) {
  std::uintptr_t deepest = 0;
  descend_while([&] {
    deepest = instructions::read_stack_pointer();
    return fiber.context.has_half_stack_left();
  });
  return deepest;
}

TEST(DiscardStack, KeepsLiveFramesAndLetsTheStackGrowAgain) {
  int intact = 0;
  TestFiber fiber([&](TestFiber& self) {
    std::array<volatile int, 5000> live{};
    for (volatile int& number : live) number = 7;
    go_deep(self);
    self.suspend();
    go_deep(self);
    for (const volatile int& number : live) intact += number == 7 ? 1 : 0;
  });
  Context().discard_unused_stack();
  while (!fiber.finished) {
    fiber.context.discard_unused_stack();
    fiber.resume();
  }
  EXPECT_EQ(intact, 5000);
}

#if defined(__linux__)
TEST(DiscardStack, FreesThePagesBeneathTheFrames) {
  std::uintptr_t deepest = 0;
  TestFiber fiber([&](TestFiber& self) { deepest = go_deep(self); });
  const auto is_resident = [&] {
    const auto page = static_cast<std::uintptr_t>(sysconf(_SC_PAGESIZE));
    unsigned char state = 0;
    EXPECT_EQ(mincore(reinterpret_cast<void*>(((deepest / page) + 1) * page), page, &state), 0);
    return (state & 1) != 0;
  };
  fiber.resume();
  EXPECT_TRUE(is_resident());
  fiber.context.discard_unused_stack();
  EXPECT_FALSE(is_resident());
}
#endif

}  // namespace discard_stack_test
