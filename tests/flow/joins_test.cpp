// Many ranges against many wide readers: ordered rightly, with few edges.
#include <algorithm>
#include <array>
#include <cstddef>
#include <functional>
#include <string>
#include <vector>

#include "flow/model.hpp"
#include "support/handles.hpp"

namespace weft::test::joins_test {

WEFT_SUITE(Joins);

struct Declared {
  std::size_t begin, end;
  bool writes;
};

/// Gives step `i` of `2 * n`.
using Shape = Declared (*)(std::size_t i, std::size_t n);

constexpr std::array<Shape, 7> shapes{
    [](std::size_t i, std::size_t n) { return i < n ? Declared{i, i + 1, true} : Declared{0, n, false}; },
    [](std::size_t i, std::size_t n) {
      return i < n ? Declared{0, n, false} : Declared{i - n, i - n + 1, true};
    },
    [](std::size_t i, std::size_t n) {
      return i < n ? Declared{i, i + 1, false} : Declared{0, n, i + 1 == 2 * n};
    },
    [](std::size_t i, std::size_t n) {
      return i % 2 == 0 ? Declared{i / 2, (i / 2) + 1, true} : Declared{0, n, false};
    },
    [](std::size_t i, std::size_t n) {
      return i < n ? Declared{n - i - 1, n - i, true} : Declared{0, i - n + 1, false};
    },
    [](std::size_t i, std::size_t n) {
      return i < n ? Declared{i / 2, (i + n) / 2, false} : Declared{i - n, i - n + 1, true};
    },
    [](std::size_t i, std::size_t n) {
      const std::size_t begin = model::mix(i, 1) % n, room = n - begin;
      const bool writes = model::mix(i, 2) % 2 == 0;
      return Declared{
          begin, begin + 1 + (model::mix(i, 3) % (writes ? std::min<std::size_t>(room, 3) : room)), writes};
    }};

/// Each step checks that it sees just the writes before it.
class Cells {
 public:
  Cells(Shape shape, std::size_t n) : shape_(shape), n_(n), cells_(n) {
    for (std::size_t i = 0; i < 2 * n; ++i) expected_.push_back(perform(i));
    cells_.assign(n, 0);
  }

  Action step(std::size_t i) {
    return [this, i] { EXPECT_EQ(perform(i), expected_[i]) << "step " << i; };
  }

 private:
  std::size_t perform(std::size_t i) {
    const Declared use = shape_(i, n_);
    std::size_t seen = 0;
    for (std::size_t cell = use.begin; cell < use.end; ++cell) {
      seen = model::mix(seen, cells_[cell]);
      if (use.writes) cells_[cell] = i + 1;
    }
    return seen;
  }

  Shape shape_;
  std::size_t n_;
  std::vector<std::size_t> cells_, expected_;
};

Node declare(Node node, const Resource& data, Declared use) {
  return use.writes ? node.writes(data.range(use.begin, use.end))
                    : node.reads(data.range(use.begin, use.end));
}

TEST_P(Joins, KeepJobsAndNodesInOrder) {
  constexpr std::size_t n = 200;
  for (const Shape shape : shapes) {
    const Resource data("data");
    Cells for_jobs(shape, n), for_nodes(shape, n);
    TaskGraph graph;
    Gate gate;
    for (std::size_t i = 0; i < 2 * n; ++i) {
      const Declared use = shape(i, n);
      const auto priority = static_cast<Priority>(2 - (3 * i / (2 * n)));  // The later would go first.
      JobOptions options{.priority = priority, .after = gate.handle()};
      (use.writes ? options.writes : options.reads).push_back(data.range(use.begin, use.end));
      schedule(options, for_jobs.step(i));
      declare(graph.add(for_nodes.step(i)), data, use).priority(priority);
    }
    gate.open();
    EXPECT_EQ(graph.run(), Outcome::done);
    wait_all();
  }
}

TEST(JoinEdges, AreFewForEachNode) {
  constexpr std::size_t n = 2000;
  const Resource data("data");
  for (const Shape shape : shapes) {
    TaskGraph graph;
    for (std::size_t i = 0; i < 2 * n; ++i) declare(graph.add(nothing), data, shape(i, n));
    EXPECT_LT(static_cast<std::size_t>(std::ranges::count(graph.to_dot(), '>')), 100 * n);
  }
}

TEST_P(Joins, PassOnNoOutcomeAndGoWhenTheGraphChanges) {
  const Resource data("data");
  TaskGraph graph;
  for (std::size_t i = 0; i < 20; ++i) graph.add(i == 3 ? failing("reader") : nothing).reads(data);
  const Node writer = graph.add(nothing).writes(data.range(0, 1));
  EXPECT_TRUE(graph.run() == Outcome::failed && writer.ran());
  EXPECT_TRUE(mentions(graph.to_dot(), {"n21 [shape=point]", "n21 -> n20"}));
  const Node added = graph.add("added", nothing).after(writer);
  EXPECT_TRUE(graph.run() == Outcome::failed && added.ran());
  EXPECT_TRUE(mentions(graph.to_dot(), {"n21 [label=\"added\"]", "n22 [shape=point]"}));
}

TEST(JoinEdges, AreCheckedThroughTheUsersOwnBarrier) {
  constexpr std::size_t n = scaled(20'000);
  const Resource data("data");
  TaskGraph graph(Edges::manual);
  std::vector<Node> writers;
  writers.reserve(n);
  for (std::size_t i = 0; i < n; ++i) writers.push_back(graph.add(nothing).writes(data.range(i, i + 1)));
  const Node stray = graph.add("stray", nothing).writes(data.range(n, n + 1));
  const Node barrier = graph.add(nothing).after(writers);
  for (std::size_t i = 0; i < n; ++i) graph.add(nothing).reads(data).after(barrier);
  const std::vector<Problem> problems = graph.check();
  EXPECT_EQ(problems.size(), n);
  EXPECT_TRUE(
      std::ranges::all_of(problems, [](const Problem& problem) { return problem.nodes.at(0) == "stray"; }));
  stray.before(barrier);
  EXPECT_TRUE(graph.check().empty());
}

}  // namespace weft::test::joins_test
