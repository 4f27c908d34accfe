#include "platform/fence.hpp"

#include <gtest/gtest.h>

#include <thread>
#include <vector>

namespace fence_test {

using namespace weft::detail::platform;

struct alignas(false_sharing_range) Word {
  std::atomic<std::uint32_t> value{0};
};

// Each side stores the number of its round, fences, and loads the other's. If one side's round `a` missed
// the other's round `b`, then round `b` must have seen round `a`. The sides never wait for each other, so
// a busy machine makes the test weaker but no slower.
int count_rounds_missed_by_both(void (*frequent_fence)(), void (*rare_fence)()) {
  constexpr std::uint32_t rare_rounds = 2000;
  Word frequent;
  Word rare;
  std::vector<std::uint32_t> seen_by_rare(rare_rounds + 1);
  std::vector<std::uint32_t> last_to_see(rare_rounds + 1);  // The last frequent round to see each rare one.

  std::thread other([&] {
    for (std::uint32_t round = 1, seen = 0; seen < rare_rounds; ++round) {
      frequent.value.store(round, std::memory_order_relaxed);
      frequent_fence();
      seen = rare.value.load(std::memory_order_relaxed);
      last_to_see[seen] = round;
    }
  });
  while (frequent.value == 0) std::this_thread::yield();
  for (std::uint32_t round = 1; round <= rare_rounds; ++round) {
    rare.value.store(round, std::memory_order_relaxed);
    rare_fence();
    seen_by_rare[round] = frequent.value.load(std::memory_order_relaxed);
  }
  other.join();

  int missed = 0;
  for (std::uint32_t round = 1; round <= rare_rounds; ++round) {
    if (seen_by_rare[round] < last_to_see[round - 1]) ++missed;
  }
  return missed;
}

TEST(Fence, TwoFullFencesOrderAStoreBeforeALoad) {
  EXPECT_EQ(count_rounds_missed_by_both(full_fence, full_fence), 0);
}

TEST(Fence, LightAndHeavyOrderAStoreBeforeALoad) {
  EXPECT_EQ(count_rounds_missed_by_both(light_fence, heavy_fence), 0);
  prepare_fences();
  EXPECT_EQ(count_rounds_missed_by_both(light_fence, heavy_fence), 0);
}

}  // namespace fence_test
