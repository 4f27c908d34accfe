#include "platform/linux/stack_mapping.hpp"

#include <gtest/gtest.h>
#include <sys/mman.h>

#include <deque>
#include <fstream>
#include <map>
#include <string>
#include <vector>

#include "platform/test_fiber.hpp"
#include "platform/unix/guarded_stack.hpp"
#include "support/scale.hpp"
#include "weft/scheduler.hpp"

namespace stack_mapping_test {

using namespace platform_test;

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

using MarkerDeathTest = FreshProcessTest;

TEST_F(MarkerDeathTest, AStackBeyondTheProtectedOnesIsGuardedToo) {
  if (weft::test::emulated || most_protected_guards() > 500'000) GTEST_SKIP() << "that takes too many stacks";
  std::deque<GuardedStack> stacks(most_protected_guards() + 1);
  for (GuardedStack& stack : stacks) ASSERT_TRUE(stack.map(1));
  touch(stacks.back().usable().begin);
  EXPECT_DEATH(touch(stacks.back().usable().begin - 1), "");
  EXPECT_DEATH(touch(stacks.back().guard().begin), "");
}

}  // namespace stack_mapping_test
