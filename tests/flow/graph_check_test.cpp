// What a graph says about itself: check() and to_dot().
#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "support/handles.hpp"

namespace weft::test::graph_check_test {

using Names = std::vector<std::string>;

class GraphChecks : public testing::Test {
 protected:
  /// Expects exactly one problem, for which the graph refuses to run, and returns it.
  Problem only_problem(TaskGraph& graph, Problem::Kind kind, Words words) {
    const std::vector<Problem> problems = graph.check();
    EXPECT_EQ(problems.size(), 1U);
    EXPECT_TRUE(problems.at(0).kind == kind);
    EXPECT_TRUE(mentions(problems.at(0).message, words));
    EXPECT_EQ(graph.run(), Outcome::failed);
    EXPECT_TRUE(mentions(graph.error(), words));
    scheduler_.diagnostics().expect_one(Kind::invalid_graph, words);
    EXPECT_TRUE(ends(graph.launch(), Outcome::failed));
    scheduler_.diagnostics().claim(Kind::invalid_graph);
    return problems.at(0);
  }

 private:
  CheckedScheduler scheduler_{1};
};

TEST_F(GraphChecks, TheDiamondWithAnEdgeLeftOutNamesBothNodesAndTheData) {
  const Resource poses("poses");
  const Resource bounds("bounds");
  const Resource skins("skins");
  Trace trace;
  TaskGraph graph(Edges::manual);
  const Node a = graph.add("animate", trace.step('a')).writes(poses);
  const Node b = graph.add("measure", trace.step('m')).reads(poses).writes(bounds).after(a);
  const Node c = graph.add("deform", trace.step('m')).reads(poses).writes(skins).after(a);
  Node d = graph.add("draw", trace.step('d')).reads(poses, bounds, skins).after(b);
  const Problem problem = only_problem(graph, Problem::Kind::missing_edge, {"deform", "draw", "skins"});
  EXPECT_EQ(problem.nodes, (Names{"deform", "draw"}));
  EXPECT_EQ(problem.resource, "skins");

  d.after(c);
  EXPECT_TRUE(graph.check().empty());
  EXPECT_EQ(graph.run(), Outcome::done);
  EXPECT_EQ(trace.text(), "ammd");
}

TEST_F(GraphChecks, EachMissingEdgeAndUnknownNodeIsListed) {
  const Resource poses("poses");
  TaskGraph manual(Edges::manual);
  manual.add(must_not_run).writes(poses.range(0, 10));
  manual.add(must_not_run).reads(poses.range(0, 5));
  manual.add(must_not_run).reads(poses.range(3, 12));
  manual.add(must_not_run).writes(poses.range(12, 20));
  EXPECT_EQ(manual.check().size(), 2U);

  TaskGraph graph;
  graph.add(must_not_run).after(Node());
  graph.add(must_not_run).before(manual.add(must_not_run));
  EXPECT_EQ(std::ranges::count(graph.check(), Problem::Kind::unknown_node, &Problem::kind), 2);
}

TEST_F(GraphChecks, AnEdgeToAnEmptyOrForeignNodeIsUnknown) {
  TaskGraph other;
  for (const Node& stranger : {Node(), other.add(must_not_run)}) {
    TaskGraph graph;
    graph.add("bystander", must_not_run);
    graph.add("orphan", must_not_run).after(stranger);
    EXPECT_EQ(only_problem(graph, Problem::Kind::unknown_node, {"orphan"}).nodes.at(0), "orphan");
  }
}

TEST_F(GraphChecks, AThreeNodeCycleAmong200IsNamedInOrderBeforeAnyNodeRuns) {
  TaskGraph graph;
  std::vector<Node> nodes;
  nodes.reserve(200);
  for (int i = 0; i < 200; ++i) {
    nodes.push_back(graph.add("n" + std::to_string(i), must_not_run));
  }
  nodes[120].before(nodes[80]);
  nodes[80].before(nodes[160]);
  nodes[160].before(nodes[120]);
  for (std::size_t i = 0; i < 30; ++i) {  // Some lead into the loop, and some are stuck behind it.
    nodes[i].after(nodes[160], nodes[i + 1]);
    nodes[199 - i].before(nodes[80]);
  }
  Names loop = only_problem(graph, Problem::Kind::cycle, {"n80", "n120", "n160"}).nodes;
  std::ranges::rotate(loop, std::ranges::find(loop, "n120"));
  EXPECT_EQ(loop, (Names{"n120", "n80", "n160"}));

  graph.clear();
  graph.add(nothing);
  EXPECT_EQ(graph.run(), Outcome::done);
}

TEST_F(GraphChecks, ANodeAfterItselfIsACycle) {
  TaskGraph graph;
  Node node = graph.add("ouroboros", must_not_run);
  node.after(node);
  EXPECT_EQ(only_problem(graph, Problem::Kind::cycle, {"ouroboros"}).nodes, Names{"ouroboros"});
}

/// DOT text, parted into its syntax and what its quoted strings display.
struct Dot {
  explicit Dot(std::string_view text) {
    for (std::size_t i = 0; i < text.size(); ++i) {
      if (text[i] == '"') {
        in_string = !in_string;
      } else if (in_string && text[i] == '\\') {
        const char escaped = text.at(++i);
        // Graphviz gives the other escapes a meaning: \N is the node's id, \l ends a line, and so on.
        strings += escaped == '"' || escaped == '\\' ? escaped : (escaped == 'n' ? '\n' : '?');
      } else {
        (in_string ? strings : syntax) += text[i];
      }
    }
    for (std::size_t at = syntax.find("->"); at != std::string::npos; at = syntax.find("->", at + 1)) {
      ++edges;
    }
  }

  std::string syntax;
  std::string strings;
  int edges = 0;
  bool in_string = false;
};

TEST_F(GraphChecks, DotShowsEveryNodeAndEachExplicitOrDerivedEdgeOnce) {
  const Resource poses("poses");
  TaskGraph graph;
  graph.add("animate", must_not_run).writes(poses);
  const Node skin = graph.add("skin", must_not_run).reads(poses);
  graph.add("draw", must_not_run).after(skin, skin);
  graph.add("draw", must_not_run);
  const Dot dot(graph.to_dot());
  EXPECT_TRUE(mentions(dot.syntax, {"digraph", "{", "}"}));
  EXPECT_TRUE(mentions(dot.strings, {"animate", "skin", "draw"}));
  EXPECT_EQ(dot.edges, 2);
}

TEST_F(GraphChecks, NamesStayTextInDot) {
  for (const char* name : {"say \"hi\"", "ends in \\", "\\N\\l", "two\nlines", "\"]; evil -> x; } //",
                           "\\\"; evil -> x", "\xE9\xAA\xA8\xE9\xAA\xBC"}) {
    const Resource data(name);
    TaskGraph graph;
    graph.add(name, must_not_run).writes(data);
    graph.add("reader", must_not_run).reads(data);
    const Dot dot(graph.to_dot());
    EXPECT_TRUE(mentions(dot.strings, {name}));
    EXPECT_TRUE(!dot.in_string && dot.edges == 1 && !mentions(dot.syntax, {"evil"})) << graph.to_dot();
  }
}

}  // namespace weft::test::graph_check_test
