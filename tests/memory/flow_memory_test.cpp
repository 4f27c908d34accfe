#include <array>
#include <atomic>
#include <chrono>
#include <cstddef>
#include <functional>
#include <thread>

#include "memory/heap.hpp"
#include "support/handles.hpp"

namespace weft::test::flow_memory_test {

WEFT_SUITE(WarmDependencies);

TEST_P(WarmDependencies, AFrameOfHandlesAllocatesNothing) {
  const Resource clips("clips");
  const Resource poses("poses");
  ThreadQueue queue("main");
  expect_no_allocation_once_warm([&](std::size_t size) {
    std::atomic<std::size_t> total = 0;
    const std::array<std::size_t, 40> large{1};
    JobHandle last;
    for (std::size_t i = 0; i < size; ++i) {
      const JobHandle animate = schedule({.reads = clips, .writes = poses.range(i, i + 1)}, [&] { ++total; });
      last = schedule({.after = {last, animate}}, [&total, large] { total += large[0]; });
    }
    const JobHandle skin = schedule_parallel(size, {.reads = {clips, poses}}, [&](std::size_t) { ++total; });
    schedule({.after = combine(last, skin), .writes = {clips, poses}, .thread = &queue}, nothing).wait();
    EXPECT_EQ(total, 3 * size);
  });
}

void build_frame(TaskGraph& graph, const Resource& poses, std::size_t size, std::atomic<std::size_t>& total) {
  const Node start = graph.add("a name too long for a small string", nothing);
  for (std::size_t i = 0; i < size; ++i) {
    graph.add("animate", [&total] { ++total; }).writes(poses.range(i, i + 1)).after(start);
  }
  graph.add_parallel_for("skin", size, [&total](std::size_t) { ++total; }).reads(poses);
}

TEST_P(WarmDependencies, RunningAGraphAgainAllocatesNothing) {
  const Resource poses("poses");
  std::atomic<std::size_t> total = 0;
  TaskGraph graph;
  TaskGraph larger;
  build_frame(graph, poses, 32, total);
  build_frame(larger, poses, 8192, total);
  // So many runs also take in those that sample the nodes' times and reorder them.
  expect_no_allocation_once_warm([&](std::size_t size) {
    if (size == 8192) {
      larger.launch().wait();
      for (std::size_t i = 0; i < 512; ++i) {
        graph.launch();
      }
      graph.launch().wait();
    }
    total = 0;
    for (int round = 0; round < 2; ++round) {
      graph.run();
      graph.launch().wait();
    }
    EXPECT_EQ(total, 4U * 64U);
  });
}

TEST_P(WarmDependencies, RebuildingAGraphAfterClearAllocatesNothing) {
  const Resource poses("poses");
  TaskGraph graph;
  expect_no_allocation_once_warm([&](std::size_t size) {
    std::atomic<std::size_t> total = 0;
    build_frame(graph, poses, size, total);
    graph.run();
    graph.clear();
    EXPECT_EQ(total, 2 * size);
  });
}

TEST_P(WarmDependencies, ARunThatWaitsInsideAJobAllocatesNothing) {
  const Resource poses("poses");
  TaskGraph graph;
  graph.add(nothing).writes(poses);
  expect_no_allocation_once_warm([&](std::size_t) {
    schedule([&] {
      schedule({.writes = poses}, nothing);
      EXPECT_EQ(graph.run(), Outcome::done);
    }).wait();
  });
}

constexpr std::size_t million = scaled(1'000'000);

/// Expects `count` nodes, each passed to `shape` as it is added, to cost under 300 bytes each once they ran.
void expect_small_nodes(std::size_t count, const std::function<void(Node, std::size_t index)>& shape) {
  const MeteredScheduler scheduler;
  std::size_t ran = 0;
  TaskGraph graph;
  for (std::size_t i = 0; i < count; ++i) {
    shape(graph.add([&ran] {
      // Slow enough for 100,000 nodes to be ranked, which takes more memory.
      if (ran++ == 0) std::this_thread::sleep_for(std::chrono::milliseconds(250));
    }),
          i);
  }
  EXPECT_TRUE(graph.check().empty());
  graph.run();
  graph.run();
  EXPECT_EQ(ran, 2 * count);
  EXPECT_LT(scheduler.bytes(), 300 * count);
}

TEST(GraphMemory, ANodeOfAChainCostsUnder300Bytes) {
  Node last;
  expect_small_nodes(million, [&](Node node, std::size_t i) { last = i == 0 ? node : node.after(last); });
}

TEST(GraphMemory, AReaderBetweenTwoWritersOrADisjointRangeCostsUnder300Bytes) {
  constexpr std::size_t count = 100'000;  // With fewer, the pools' fixed cost would count.
  const Resource data("data");
  expect_small_nodes(count, [&](Node node, std::size_t i) {
    i == 0 || i == count - 1 ? node.writes(data) : node.reads(data);
  });
  expect_small_nodes(count, [&](Node node, std::size_t i) { node.writes(data.range(i, i + 1)); });
}

TEST(HandleMemory, AResourceThatOutlivesTheSchedulerKeepsNoneOfItsMemory) {
  const Resource poses("poses");
  CountingMemory memory;
  {
    Config config = with_workers(0);
    config.memory = &memory;
    const CheckedScheduler scheduler(config);
    schedule({.reads = poses.range(0, 10)}, nothing);
    schedule({.writes = poses.range(5, 15)}, must_not_run).cancel();
  }
  EXPECT_EQ(memory.bytes(), 0U);
}

// A job could be kept by its successor, as a reader of data that is never written, or with its range.
TEST(HandleMemory, AMillionFinishedJobsLeaveNothingBehind) {
  const MeteredScheduler scheduler;
  const Resource constant("constant");
  const Resource stream("stream");
  JobHandle last;
  std::size_t early = 0;
  for (std::size_t i = 1; i <= million; ++i) {
    last = schedule({.after = last, .reads = constant, .writes = stream.range(2 * i, (2 * i) + 1)}, nothing);
    if (i % 500 == 0) {
      last.wait();
    }
    if (i == 5000) {
      early = scheduler.bytes();
    }
  }
  EXPECT_LT(scheduler.bytes(), early + (128 * 1024));
}

}  // namespace weft::test::flow_memory_test
