#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <memory>
#include <mutex>
#include <stdexcept>
#include <thread>
#include <type_traits>
#include <vector>

#include "support/fixture.hpp"

namespace weft::test::for_test {

WEFT_SUITE(ParallelFor);

constexpr std::size_t huge = std::numeric_limits<std::size_t>::max();

/// The pieces that a loop was cut into, in index order. Expects them to cover each index exactly once.
std::vector<Range> pieces_of(std::size_t count, const LoopOptions& options) {
  std::mutex mutex;
  std::vector<Range> pieces;
  parallel_for(count, options, [&](Range range) {
    EXPECT_EQ(range.slot, thread_slot());
    const std::lock_guard lock(mutex);
    pieces.push_back(range);
  });
  std::ranges::sort(pieces, {}, &Range::begin);
  std::size_t next = 0;
  for (const Range& piece : pieces) {
    EXPECT_EQ(piece.begin, next);
    EXPECT_GT(piece.end, piece.begin);
    next = piece.end;
  }
  EXPECT_EQ(next, count);
  return pieces;
}

TEST_P(ParallelFor, VisitsEachIndexOnceWhateverTheGrain) {
  on_thread_and_in_job([] {
    for (const std::size_t count : {0U, 1U, 2U, 7U, 257U, 10'007U}) {
      for (const std::size_t grain : {std::size_t{0}, std::size_t{1}, std::size_t{100}, huge}) {
        std::vector<int> visits(count);
        parallel_for(count, {.grain = grain}, [&](std::size_t i) { ++visits.at(i); });
        EXPECT_EQ(visits, std::vector<int>(count, 1)) << count << " items, grain " << grain;
      }
    }
  });
}

TEST_P(ParallelFor, TakesAnyIntegerCountAndANegativeOneIsEmpty) {
  std::atomic<int> calls = 0;
  const auto count = [&](std::size_t) { ++calls; };
  parallel_for(-1, count);
  parallel_for(std::numeric_limits<std::int64_t>::min(), count);
  parallel_for(std::int8_t{-100}, count);
  EXPECT_EQ(calls, 0);
  parallel_for(std::uint8_t{255}, count);
  EXPECT_EQ(calls, 255);
}

TEST_P(ParallelFor, CoversCountsBeyond32Bits) {
  constexpr std::size_t count = (std::size_t{1} << 32) + 12'345;
  for (const std::size_t grain : {std::size_t{0}, std::size_t{1}, huge}) {
    pieces_of(count, {.grain = grain});
  }
  pieces_of(count, {.fixed_chunks = true});
  pieces_of(huge, {.grain = huge / 3});
  pieces_of(huge, {.fixed_chunks = true});
}

TEST_P(ParallelFor, PassesTheSlotOrToAGenericLambdaTheIndex) {
  std::vector<std::size_t> by_slot(slot_count());
  parallel_for(1000, [&](std::size_t i, unsigned slot) {
    EXPECT_EQ(slot, thread_slot());
    by_slot.at(slot) += i;
  });
  std::atomic<std::size_t> sum = 0;
  parallel_for(1000, [&](auto i) {
    static_assert(std::is_same_v<decltype(i), std::size_t>);
    sum += i;
  });
  EXPECT_EQ(sum, 499'500U);
  for (const std::size_t part : by_slot) {
    sum -= part;
  }
  EXPECT_EQ(sum, 0U);
}

TEST_P(ParallelFor, TheSlotIsFreshForEachItemThoughEarlierOnesWaited) {
  parallel_for(40, [](std::size_t, unsigned slot) {
    EXPECT_EQ(slot, thread_slot());
    this_job::sleep_for(std::chrono::microseconds(50));
  });
}

// In jobs, whose fibers can move, and with many items to a piece.
TEST_P(ParallelFor, TheSlotIsFreshWithinAPieceThatHasMovedToAnotherThread) {
  Scope scope;
  for (int job = 0; job < 16; ++job) {
    scope.spawn([] {
      parallel_for(64, {.grain = 32}, [](std::size_t, unsigned slot) {
        EXPECT_EQ(slot, thread_slot());
        this_job::sleep_for(std::chrono::microseconds(50));
      });
    });
  }
  scope.wait();
}

TEST_P(ParallelFor, TheBodyMayBeMoveOnly) {
  std::atomic<int> sum = 0;
  parallel_for(10, [&sum, step = std::make_unique<int>(3)](std::size_t) { sum += *step; });
  EXPECT_EQ(sum, 30);
}

TEST_P(ParallelFor, OnlyTheLastPieceIsSmallerThanTheGrain) {
  for (const bool fixed : {false, true}) {
    for (const std::size_t grain : {3U, 64U, 999U, 5000U, 20'000U}) {
      for (const Range& piece : pieces_of(10'007, {.grain = grain, .fixed_chunks = fixed})) {
        EXPECT_TRUE(piece.end - piece.begin >= grain || piece.end == 10'007) << "grain " << grain;
      }
    }
  }
}

TEST_P(ParallelFor, FixedChunksAreCountedAndNumbered) {
  static_assert(max_chunks == 256);
  for (const std::size_t count : {0U, 1U, 5U, 1000U, 1'000'003U}) {
    for (const std::size_t grain : {std::size_t{0}, std::size_t{1}, std::size_t{300}, huge}) {
      const std::vector<Range> pieces = pieces_of(count, {.grain = grain, .fixed_chunks = true});
      EXPECT_EQ(pieces.size(), chunk_count(count, grain));
      EXPECT_LE(pieces.size(), max_chunks);
      for (std::size_t i = 0; i < pieces.size(); ++i) {
        EXPECT_EQ(pieces[i].chunk, i);
      }
    }
  }
  EXPECT_GT(chunk_count(1'000'000, 1), worker_count());
}

TEST_P(ParallelFor, Nests) {
  std::vector<int> visits(std::size_t{20} * 20 * 20);
  parallel_for(20, [&](std::size_t x) {
    parallel_for(20, [&](std::size_t y) {
      parallel_for(20, [&](std::size_t z) { ++visits.at((((x * 20) + y) * 20) + z); });
    });
  });
  EXPECT_EQ(visits, std::vector<int>(visits.size(), 1));
}

TEST_P(ParallelFor, ManyShortLoopsRunSideBySide) {
  RawJobs().start_many(8, [] {
    for (std::size_t round = 0; round < scaled(2000); ++round) {
      std::atomic<int> visits = 0;
      parallel_for(16, [&](std::size_t) { ++visits; });
      ASSERT_EQ(visits, 16);
    }
  });
}

TEST_P(ParallelFor, FinishesWhileEveryWorkerIsBusy) {
  const BusyWorkers busy;
  int visits = 0;
  parallel_for(1000, [&](std::size_t) { ++visits; });
  EXPECT_EQ(visits, 1000);
}

TEST_P(ParallelFor, PiecesArePartOfTheirCaller) {
  Scope scope;
  scope.spawn("caller", [] {
    parallel_for(1000, {.name = "loop", .grain = 1}, [](std::size_t i) {
      EXPECT_STREQ(this_job::name(), "caller");
      if (i == 999) {
        this_job::fail("bad item");
      }
    });
  });
  EXPECT_EQ(scope.wait(), Outcome::failed);
  EXPECT_TRUE(mentions(scope.error(), {"bad item"}));
}

TEST_P(ParallelFor, RunsInFullInsideACancelledJob) {
  std::atomic<int> saw_cancel = 0;
  Scope scope;
  scope.spawn([&] {
    scope.cancel();
    parallel_for(1000, [&](std::size_t) { saw_cancel += this_job::cancelled() ? 1 : 0; });
  });
  EXPECT_EQ(scope.wait(), Outcome::cancelled);
  EXPECT_EQ(saw_cancel, 1000);
}

#if WEFT_EXCEPTIONS
TEST_P(ParallelFor, RethrowsOnceNoPieceIsRunning) {
  on_thread_and_in_job([] {
    std::atomic<int> running = 0;
    const auto body = [&](std::size_t i) {
      if (i % 100 == 50) {
        throw std::runtime_error("bad item");
      }
      ++running;
      std::this_thread::yield();
      --running;
    };
    EXPECT_EQ(thrown_by<std::runtime_error>([&] { parallel_for(1000, body); }), "bad item");
    EXPECT_EQ(running, 0);
  });
}
#endif

WEFT_SUITE_WITH_WORKERS(ParallelForWithWorkers, 1U, 7U);

// The caller's first item lasts until a worker has joined in, which one must do unasked.
TEST_P(ParallelForWithWorkers, SleepingWorkersJoinIn) {
  until_workers_sleep();
  std::atomic<bool> helped = false;
  parallel_for(1000, [&](std::size_t) {
    if (is_worker_thread()) {
      helped = true;
    }
    block_until([&] { return helped.load(); });
  });
  EXPECT_TRUE(helped);
}

TEST_P(ParallelForWithWorkers, PiecesOfABackgroundJobStayOffPlainThreads) {
  const auto body = [](std::size_t) {
    EXPECT_TRUE(is_worker_thread());
    std::this_thread::yield();
  };
  in_job([&] { parallel_for(200, body); }, Priority::background);
}

TEST(ParallelForPriority, WorkStartedByAPieceTakesTheCallersPriority) {
  const CheckedScheduler scheduler(0);
  const auto body = [](std::size_t) {
    RawJobs child;
    child.start([] {});
    EXPECT_EQ(queued(Priority::low), 1U);
  };
  in_job([&] { parallel_for(3, body); }, Priority::low);
}

}  // namespace weft::test::for_test
