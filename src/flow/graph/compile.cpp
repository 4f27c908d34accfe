// From what the user has built to a Plan: the serial order, the edges that declared data implies, and flat
// arrays.
#include <algorithm>
#include <functional>
#include <limits>
#include <new>
#include <queue>
#include <string>

#include "flow/data/conflict_tracker.hpp"
#include "flow/data/resource_state.hpp"
#include "flow/graph/nodes.hpp"
#include "flow/graph/overlap.hpp"
#include "flow/graph/subgraph.hpp"

namespace weft::detail {
namespace {

constexpr NodeIndex no_node = std::numeric_limits<NodeIndex>::max();

NodeIndex node_count(const Graph& graph) { return static_cast<NodeIndex>(graph.nodes.size()); }

// Leaves out a node's repeated successors, closing the gaps. They do no harm, but declared data makes many.
void drop_repeats(Graph& graph) {
  Plan& plan = graph.plan;
  PoolVector<NodeIndex> last_predecessor(graph.nodes.size(), no_node);
  std::uint32_t kept = 0;
  for (NodeRecord* const node : graph.nodes) {
    const auto listed = plan.successors_of(*node);
    const std::size_t listed_explicitly = graph.explicit_successors_of(*node).size();
    node->first_successor = kept;
    for (std::size_t i = 0; i < listed.size(); ++i) {
      NodeRecord* const successor = listed[i];
      if (std::exchange(last_predecessor[successor->index], node->index) != node->index) {
        plan.successors[kept++] = successor;
      } else {
        --successor->predecessors;
        if (i < listed_explicitly) --plan.explicit_counts[node->index];
      }
    }
    node->successor_count = kept - node->first_successor;
  }
  plan.successors.resize(kept);
}

// Every node that the serial order could not take has a predecessor that it could not take, so walking
// backwards among them must come round.
Problem describe_cycle(const Graph& graph) {
  PoolVector<NodeIndex> stuck_behind(graph.nodes.size(), no_node);
  NodeIndex node = 0;
  for (const GraphEdge& edge : graph.edges) {
    if (graph.nodes[edge.from]->predecessors == 0) continue;
    stuck_behind[edge.to] = edge.from;
    node = edge.to;
  }
  for (NodeIndex steps = node_count(graph); steps > 0; --steps) node = stuck_behind[node];

  PoolVector<NodeIndex> loop{node};
  while (stuck_behind[loop.back()] != node) loop.push_back(stuck_behind[loop.back()]);
  std::ranges::reverse(loop);
  std::ranges::rotate(loop, std::ranges::min_element(loop));

  constexpr std::size_t most_named = 20;
  Problem problem{.kind = Problem::Kind::cycle, .message = "These nodes wait for each other: "};
  for (const NodeIndex member : loop) {
    problem.nodes.push_back(graph.label_of(member));
    if (problem.nodes.size() <= most_named) problem.message += '"' + problem.nodes.back() + "\" -> ";
  }
  problem.message += (loop.size() > most_named ? "... -> \"" : "\"") + problem.nodes.front() +
                     "\". Remove one of those edges.";
  return problem;
}

// False if the explicit edges have a cycle.
bool find_serial_order(Graph& graph) {
  Plan& plan = graph.plan;
  if (std::ranges::all_of(graph.edges, [](const GraphEdge& edge) { return edge.from < edge.to; }))
    return true;

  list_successors(graph);
  std::priority_queue<NodeIndex, PoolVector<NodeIndex>, std::greater<>> takeable;
  for (const NodeRecord* const node : graph.nodes) {
    if (node->predecessors == 0) takeable.push(node->index);
  }
  plan.order.reserve(graph.nodes.size());
  while (!takeable.empty()) {
    plan.order.push_back(takeable.top());
    takeable.pop();
    for (NodeRecord* const successor : plan.successors_of(*graph.nodes[plan.order.back()])) {
      if (--successor->predecessors == 0) takeable.push(successor->index);
    }
  }
  if (plan.order.size() == graph.nodes.size()) return true;
  plan.problems.push_back(describe_cycle(graph));
  return false;
}

/// A node, as the conflict tracker sees it.
struct NodeUser {
  NodeIndex index = no_node;

  explicit operator bool() const { return index != no_node; }
  const NodeUser* operator->() const { return this; }
  static bool is_over() { return false; }
};

struct NodeFollower {
  void follow(NodeUser earlier) const { found.edges.push_back({{earlier.index, node}, use}); }

  NodeUser join(std::span<const NodeUser> earlier) const {
    const auto index = static_cast<NodeIndex>(first_join + found.joins.size());
    found.joins.push_back({static_cast<std::uint32_t>(found.edges.size()),
                           static_cast<std::uint32_t>(earlier.size()), position});
    for (const NodeUser user : earlier) found.edges.push_back({{user.index, index}, use});
    return {index};
  }

  Conflicts& found;
  NodeIndex first_join;
  NodeIndex position;
  NodeIndex node;
  std::uint32_t use;
};

// For several runs in a row, each numbers its nodes on from the last's, and the joins come after them all.
void find_conflicts(const Graph& graph, Conflicts& found, NodeIndex runs) {
  const Declarations& declarations = *graph.declarations;
  const NodeIndex count = node_count(graph);
  PoolMap<const ResourceState*, ConflictTracker<NodeUser>> trackers;
  for (NodeIndex first = 0; first < runs * count; first += count) {
    for (NodeIndex position = 0; position < count; ++position) {
      const NodeIndex node = graph.node_at(position);
      const auto uses = declarations.uses_of(node);
      for (const Use& use : uses) {
        const NodeFollower follower{found, runs * count, position, first + node,
                                    static_cast<std::uint32_t>(&use - declarations.uses.data())};
        trackers[use.resource].find_conflicts(use.interval, use.writes != 0, follower);
      }
      for (const Use& use : uses) trackers[use.resource].add(use.interval, use.writes != 0, {first + node});
    }
  }
}

void add_join_nodes(Graph& graph, std::span<const Join> joins) {
  Plan& plan = graph.plan;
  const bool has_priorities = std::ranges::any_of(
      graph.nodes, [](const NodeRecord* node) { return node->priority != NodeRecord::no_priority; });
  const NodeIndex own_count = node_count(graph);
  PoolVector<NodeIndex> order;
  order.reserve(own_count + joins.size());
  plan.joins.rewind();
  for (NodeIndex position = 0; position < own_count; ++position) {
    for (; plan.join_count < joins.size() && joins[plan.join_count].position == position; ++plan.join_count) {
      order.push_back(add_join_node(graph, has_priorities).index);
    }
    order.push_back(graph.node_at(position));
  }
  plan.order = std::move(order);
}

void find_footprint(Graph& graph) {
  Declarations& footprint = graph.plan.footprint;
  // Most uses merge, so the list need never be as long as they are many.
  std::size_t size_to_normalize = 1024;
  for (const Use& use : graph.declarations->uses) {
    footprint.uses.emplace_back(use).node = 0;
    if (footprint.uses.size() < size_to_normalize) continue;
    footprint.normalize();
    size_to_normalize = std::max(size_to_normalize, 2 * footprint.uses.size());
  }
  footprint.normalize();
}

void report_unknown_nodes(Graph& graph) {
  for (const NodeIndex node : graph.with_unknown_edges) {
    const std::string label = graph.label_of(node);
    graph.plan.problems.push_back(
        {.kind = Problem::Kind::unknown_node,
         .nodes = {label},
         .message = "Node \"" + label +
                    "\" has an edge to a Node that is empty, or of another graph, or from before " +
                    "clear(). Connect only what this graph's add() returned."});
  }
}

}  // namespace

// It passes on no outcome, and if the graph has priorities holds no urgent node back.
NodeRecord& add_join_node(Graph& graph, bool is_urgent) {
  static constexpr NodeType join_type{[](NodeRecord&) noexcept {}, [](NodeRecord&) {}, true, false, false};
  void* const room = graph.plan.joins.take(sizeof(NodeRecord), alignof(NodeRecord));
  auto& node = *::new (room) NodeRecord(join_type, "(join)");
  node.run = run_node;
  node.group = &graph;
  node.index = node_count(graph);
  node.always = true;
  if (is_urgent) node.priority = static_cast<std::uint8_t>(Priority::high);
  graph.nodes.push_back(&node);
  return node;
}

// A counting sort of the edges by their source. It counts beside the nodes, which are too large for a cache
// to hold many.
void list_successors(Graph& graph) {
  struct Counts {
    std::uint32_t successors = 0;  // Later, where the next of them goes.
    std::uint32_t predecessors = 0;
  };
  Plan& plan = graph.plan;
  PoolVector<Counts> counts(graph.nodes.size());
  const auto count = [&](const GraphEdge& edge) {
    ++counts[edge.from].successors;
    ++counts[edge.to].predecessors;
  };
  std::ranges::for_each(graph.edges, count);
  plan.explicit_counts.clear();
  if (!plan.derived_edges.empty()) {
    plan.explicit_counts.reserve(counts.size());
    for (const Counts& own : counts) plan.explicit_counts.push_back(own.successors);
  }
  std::ranges::for_each(plan.derived_edges, count);

  std::uint32_t total = 0;
  for (NodeIndex index = 0; NodeRecord* const node : graph.nodes) {
    Counts& own = counts[index++];
    node->shares_a_successor = false;
    node->predecessors = own.predecessors;
    node->first_successor = total;
    node->successor_count = std::exchange(own.successors, total);
    total += node->successor_count;
  }
  plan.successors.resize(total);
  const auto list = [&](const GraphEdge& edge) {
    plan.successors[counts[edge.from].successors++] = graph.nodes[edge.to];
    if (counts[edge.to].predecessors != 1) graph.nodes[edge.from]->shares_a_successor = true;
  };
  std::ranges::for_each(graph.edges, list);
  std::ranges::for_each(plan.derived_edges, list);
  if (!plan.derived_edges.empty()) drop_repeats(graph);
}

void prepare_nodes_to_run(Graph& graph) {
  Plan& plan = graph.plan;
  plan.unmet.clear(graph.nodes.size());
  for (NodeRecord* const node : graph.nodes) {
    plan.unmet.add(*node);
    node->longest_path = 0;
    if (node->priority != NodeRecord::no_priority)
      plan.least_urgent = std::max(plan.least_urgent, static_cast<Priority>(node->priority));
    if (thread_of(*node) != nullptr) plan.has_bound_nodes = true;
    if (node->predecessors == 0) plan.roots.push_back(node);
    if (node->successor_count == 0) plan.unmet.expect_sink(*node);
  }
  if (!plan.unmet.has_trees()) return;
  for (const NodeRecord* const node : graph.nodes) {
    for (const NodeRecord* const successor : plan.successors_of(*node)) plan.unmet.expect(*node, *successor);
  }
}

namespace {

void compile(Graph& graph) {
  Plan& plan = graph.plan;
  graph.is_compiled = true;
  plan.problems.clear();
  plan.order.clear();
  plan.derived_edges.clear();
  plan.roots.clear();
  plan.footprint.uses.clear();
  graph.last_access_set_is_footprint = false;
  plan.least_urgent = Priority::high;
  plan.has_bound_nodes = false;
  graph.ready.forget();

  report_unknown_nodes(graph);
  plan.is_provisional = !graph.subgraphs.empty() && !take_in_subgraphs(graph);
  if (plan.is_provisional || !find_serial_order(graph)) return;
  Conflicts conflicts, of_two_runs;
  if (graph.declarations) {
    graph.declarations->normalize();
    find_footprint(graph);
    std::swap(conflicts.edges, plan.derived_edges);  // For its memory.
    find_conflicts(graph, conflicts, 1);
    if (graph.overlap > 1) find_conflicts(graph, of_two_runs, 2);
  }
  if (graph.declarations && graph.mode == Edges::derived) {
    std::swap(conflicts.edges, plan.derived_edges);
    if (!conflicts.joins.empty()) add_join_nodes(graph, conflicts.joins);
  }
  list_successors(graph);
  if (!conflicts.edges.empty()) find_missing_edges(graph, conflicts);
  prepare_nodes_to_run(graph);
  if (graph.overlap > 1 && plan.problems.empty() && !graph.nodes.empty()) make_replicas(graph, of_two_runs);
}

}  // namespace

// No graph's lock is held with another's.
std::unique_lock<std::mutex> lock_compiled(Graph& graph) {
  const auto is_stale = [&] { return !graph.is_compiled || graph.plan.is_provisional; };
  std::unique_lock lock(graph.runs_mutex);
  if (is_stale() && !graph.subgraphs.empty()) {
    lock.unlock();
    compile_subgraphs(graph);
    lock.lock();
  }
  if (is_stale()) compile(graph);
  return lock;
}

}  // namespace weft::detail
