// Giving the pools back after a burst.
#include <gtest/gtest.h>

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <fstream>
#include <memory_resource>
#include <random>
#include <thread>
#include <vector>

#include "base/heap.hpp"
#include "support/scale.hpp"

#if defined(__linux__)
#include <unistd.h>
#endif

namespace weft::test::heap_trim_test {

using detail::Heap;
using detail::SizeClass;
using Blocks = std::vector<void*>;

constexpr std::size_t megabyte = 1024 * 1024, floor_bytes = detail::BlockPool::floor_bytes;
constexpr std::size_t burst_bytes = 64 * megabyte;
constexpr SizeClass job(248, 8);

class CountingResource final : public std::pmr::memory_resource {
 public:
  std::atomic<std::size_t> held = 0, allocations = 0, frees = 0;

 private:
  void* do_allocate(std::size_t size, std::size_t alignment) override {
    held += size;
    ++allocations;
    return std::pmr::new_delete_resource()->allocate(size, alignment);
  }
  void do_deallocate(void* block, std::size_t size, std::size_t alignment) override {
    held -= size;
    ++frees;
    std::pmr::new_delete_resource()->deallocate(block, size, alignment);
  }
  bool do_is_equal(const memory_resource& other) const noexcept override { return this == &other; }
};

/// One thread's use of a heap. Each block holds the address of its list entry, so one that is given out twice
/// over, or whose page is discarded, shows.
class User {
 public:
  explicit User(Heap& heap) : heap_(heap) {}
  ~User() { heap_.retire(cache_); }

  Blocks allocate(std::size_t bytes, SizeClass size = job) {
    Blocks blocks(bytes / size.bytes());
    for (void*& block : blocks) {
      block = heap_.allocate(cache_, size);
      *static_cast<void**>(block) = static_cast<void*>(&block);
    }
    return blocks;
  }

  void free(const Blocks& blocks, SizeClass size = job) {
    for (void* const block : blocks) {
      ASSERT_EQ(size.owner_of(block), &heap_);
      heap_.free(cache_, block, size);
    }
  }

  void frame(std::size_t bytes, SizeClass size = job) {
    const Blocks blocks = allocate(bytes, size);
    for (void* const& block : blocks) ASSERT_EQ(*static_cast<void**>(block), &block);
    free(blocks, size);
  }

  /// Frees in random order, and returns the blocks that it leaves alive.
  Blocks burst(std::size_t survivors = 0, SizeClass size = job) {
    Blocks blocks = allocate(burst_bytes, size);
    std::shuffle(blocks.begin(), blocks.end(), std::mt19937(1));
    Blocks alive(blocks.end() - static_cast<std::ptrdiff_t>(survivors), blocks.end());
    blocks.resize(blocks.size() - survivors);
    free(blocks, size);
    return alive;
  }

 private:
  Heap& heap_;
  Heap::Cache cache_;
};

class HeapTrim : public testing::Test {
 protected:
  ~HeapTrim() override {
    heap.close();
    EXPECT_EQ(upstream.held, 0U);
  }

  static void trim_fully(Heap& pools) {
    EXPECT_TRUE(pools.has_surplus());
    EXPECT_TRUE(pools.trim());
    EXPECT_TRUE(pools.trim());
    EXPECT_FALSE(pools.trim());
    EXPECT_FALSE(pools.has_surplus());
  }

  CountingResource upstream;
  Heap& heap = Heap::open(&upstream, 4);
};

TEST_F(HeapTrim, GivesBackABurstOfAnySizeClassAndAllocatesNothingForIt) {
  User user(heap);
  for (const std::size_t bytes : {88U, 504U, 4000U, 5000U, 100'000U, 1'000'000U}) {
    const std::size_t before = upstream.held;
    user.burst(0, {bytes, 8});
    const std::size_t allocations = upstream.allocations;
    trim_fully(heap);
    EXPECT_LT(upstream.held - before, 2 * floor_bytes) << bytes;
    EXPECT_EQ(upstream.allocations, allocations);
  }
}

TEST_F(HeapTrim, WaitsForTwoWholePeriods) {
  User user(heap);
  user.frame(4 * floor_bytes);
  const std::size_t calls = upstream.allocations + upstream.frees;
  for (int round = 0; round < 3; ++round) {
    EXPECT_TRUE(heap.trim());
    EXPECT_TRUE(heap.trim());
    user.frame(4 * floor_bytes);
  }
  EXPECT_EQ(upstream.allocations + upstream.frees, calls);
}

TEST_F(HeapTrim, LeavesAnOrdinaryFrameAloneHoweverLongThePause) {
  User user(heap);
  user.frame(floor_bytes / 2);
  const std::size_t calls = upstream.allocations + upstream.frees;
  EXPECT_FALSE(heap.has_surplus());
  for (int period = 0; period < 10; ++period) EXPECT_FALSE(heap.trim());
  user.frame(floor_bytes / 2);
  EXPECT_EQ(upstream.allocations + upstream.frees, calls);
}

TEST_F(HeapTrim, KeepsTheFloorAfterABurst) {
  User user(heap);
  user.burst();
  trim_fully(heap);
  const std::size_t allocations = upstream.allocations;
  user.frame(floor_bytes);
  EXPECT_EQ(upstream.allocations, allocations);
}

TEST_F(HeapTrim, KeepsWhatALargeSteadyWorkloadUses) {
  User user(heap);
  user.burst();
  const std::size_t allocations = upstream.allocations;
  for (int period = 0; period < 8; ++period) {
    user.frame(3 * floor_bytes);
    EXPECT_TRUE(heap.trim());
  }
  EXPECT_EQ(upstream.allocations, allocations);
  EXPECT_LT(upstream.held, 5 * floor_bytes);
}

TEST_F(HeapTrim, KeepsWhatWasReserved) {
  User user(heap);
  user.frame(megabyte);
  heap.reserve(job, 4 * floor_bytes / job.bytes());
  std::size_t allocations = upstream.allocations;
  user.frame(4 * floor_bytes);
  EXPECT_EQ(upstream.allocations, allocations);
  user.burst();
  trim_fully(heap);
  allocations = upstream.allocations;
  user.frame(4 * floor_bytes);
  EXPECT_EQ(upstream.allocations, allocations);
}

TEST_F(HeapTrim, SurvivorsPinLittleAndOnlyWhileTheyLive) {
  User user(heap);
  const Blocks alive = user.burst(300);
  trim_fully(heap);
  EXPECT_LT(upstream.held, burst_bytes / 4);
  user.free(alive);
  trim_fully(heap);
  EXPECT_LT(upstream.held, 2 * floor_bytes);
}

TEST_F(HeapTrim, ComesBackForBlocksThatWereInUse) {
  User user(heap);
  user.burst();
  const Blocks frame = user.allocate(floor_bytes / 2);
  trim_fully(heap);
  user.free(frame);
  trim_fully(heap);
  EXPECT_LT(upstream.held, 2 * floor_bytes);
}

TEST_F(HeapTrim, HasNoSurplusWhileTheBlocksAreInUse) {
  User user(heap);
  const Blocks blocks = user.allocate(4 * floor_bytes);
  EXPECT_FALSE(heap.trim());
  user.free(blocks);
  trim_fully(heap);
}

TEST_F(HeapTrim, NeverMakesConcurrentFramesGrowThePool) {
  User user(heap);
  user.burst();
  const std::size_t allocations = upstream.allocations;
  std::atomic<bool> is_trimmed = false;
  std::atomic<int> running = 0;
  const auto frames = [&](User& own) {
    for (++running; !is_trimmed;) own.frame(floor_bytes / 8);
  };
  {
    User first(heap), second(heap);
    std::thread one([&] { frames(first); }), two([&] { frames(second); });
    while (running != 2) std::this_thread::yield();
    for (int period = 0; period < 20; ++period) heap.trim();
    is_trimmed = true;
    one.join();
    two.join();
  }
  EXPECT_EQ(upstream.allocations, allocations);
  EXPECT_LT(upstream.held, burst_bytes);
  // The frames' blocks lay all over the burst's slabs, and pin them only until a call finds them free.
  for (int period = 0; period < 3; ++period) heap.trim();
  EXPECT_LT(upstream.held, burst_bytes / 4);
}

TEST_F(HeapTrim, HandsOutNoBlockTwiceWhileBurstsRaceWithIt) {
  Heap& discarding = Heap::open(nullptr, 2);
  {
    User first(discarding), second(discarding);
    std::atomic<int> running = 2;
    const auto bursts = [&](User& own) {
      for (int round = 0; round < 10; ++round) own.frame(2 * floor_bytes);
      --running;
    };
    std::thread one([&] { bursts(first); }), two([&] { bursts(second); });
    while (running != 0) discarding.trim();
    one.join();
    two.join();
    for (int period = 0; period < 3; ++period) discarding.trim();
    EXPECT_FALSE(discarding.has_surplus());
  }
  discarding.close();
}

#if defined(__linux__)
std::size_t resident_bytes() {
  std::size_t pages = 0;
  std::ifstream("/proc/self/statm") >> pages >> pages;
  return pages * static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
}

TEST_F(HeapTrim, ShrinksTheResidentSetThoughEverySlabHasSurvivors) {
  if (sanitized || emulated) GTEST_SKIP() << "The resident set is not the program's alone.";
  Heap& discarding = Heap::open(nullptr, 1);
  {
    User user(discarding);
    const Blocks alive = user.burst(burst_bytes / 16 / static_cast<std::size_t>(sysconf(_SC_PAGESIZE)));
    for (void* const block : alive) *static_cast<void**>(block) = block;
    const std::size_t peak = resident_bytes();
    trim_fully(discarding);
    EXPECT_LT(resident_bytes(), peak - burst_bytes * 3 / 4);
    for (void* const block : alive) ASSERT_EQ(*static_cast<void**>(block), block);
    user.free(alive);
    user.frame(burst_bytes);
  }
  discarding.close();
}
#endif

}  // namespace weft::test::heap_trim_test
