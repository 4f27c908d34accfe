// Edges::manual: which conflicts do the explicit edges leave unordered?
#include <algorithm>
#include <optional>
#include <set>
#include <string>
#include <tuple>
#include <utility>

#include "flow/data/resource_state.hpp"
#include "flow/graph/graph.hpp"

namespace weft::detail {
namespace {

/// Answers whether one node leads to another. Each node is given one predecessor as its parent, and a subtree
/// of that forest is numbered consecutively; so in chains and fans the answer takes a step or two, and not a
/// search.
class Reachability {
 public:
  explicit Reachability(const Graph& graph) : graph_(graph), marks_(graph.nodes.size()) {
    const auto count = static_cast<NodeIndex>(marks_.size());
    for (NodeIndex position = 0; position < count; ++position) {
      const NodeIndex node = graph.node_at(position);
      marks_[node].position = position;
      for (const NodeRecord* const successor : successors_of(node)) marks_[successor->index].parent = node;
    }
    for (NodeIndex position = count; position-- > 0;) {
      const Mark& mark = marks_[graph.node_at(position)];
      if (mark.parent != none) marks_[mark.parent].tree_size += mark.tree_size;
    }
    for (const GraphEdge& edge : graph.edges) edges_.emplace_back(edge.from, edge.to);
    std::ranges::sort(edges_);
    NodeIndex next_root = 0;
    for (NodeIndex position = 0; position < count; ++position) {
      Mark& mark = marks_[graph.node_at(position)];
      NodeIndex& next = mark.parent != none ? marks_[mark.parent].next_child : next_root;
      mark.number = next;
      mark.next_child = next + 1;
      next += mark.tree_size;
    }
  }

  NodeIndex position_of(NodeIndex node) const { return marks_[node].position; }

  /// Some of the nodes that lead to `node`, and itself: one path, from `position` on.
  PoolVector<NodeIndex> path_to(NodeIndex node, NodeIndex position) const {
    PoolVector<NodeIndex> path;
    for (; node != none && position_of(node) >= position; node = marks_[node].parent) path.push_back(node);
    std::ranges::reverse(path);
    return path;
  }

  bool leads_to(NodeIndex from, NodeIndex to) {
    const Mark& goal = marks_[to];
    ++search_;
    for (pending_ = {from}; !pending_.empty();) {
      const NodeIndex node = pending_.back();
      pending_.pop_back();
      if (goal.number - marks_[node].number < marks_[node].tree_size) return true;
      if (std::ranges::binary_search(edges_, std::pair(node, to))) return true;
      for (const NodeRecord* const successor : successors_of(node)) {
        Mark& mark = marks_[successor->index];
        if (mark.position < goal.position && std::exchange(mark.search, search_) != search_)
          pending_.push_back(successor->index);
      }
    }
    return false;
  }

 private:
  static constexpr NodeIndex none = ~NodeIndex{0};

  struct Mark {
    NodeIndex position = 0;  // In the serial order.
    NodeIndex parent = none;
    NodeIndex tree_size = 1;
    NodeIndex number = 0;
    NodeIndex next_child = 0;
    std::uint32_t search = 0;  // The last to come by.
  };

  std::span<NodeRecord* const> successors_of(NodeIndex node) const {
    return graph_.plan.successors_of(*graph_.nodes[node]);
  }

  const Graph& graph_;
  PoolVector<Mark> marks_;
  PoolVector<std::pair<NodeIndex, NodeIndex>>
      edges_;  // Sorted, to spare a node with many a walk through them.
  PoolVector<NodeIndex> pending_;
  std::uint32_t search_ = 0;
};

/// Answers whether all the nodes before a join lead to a given one. In a graph that is right, they do so
/// through a barrier of the user's own; once that is found, it answers for them all.
class JoinChecker {
 public:
  JoinChecker(const Graph& graph, const Conflicts& conflicts, Reachability& paths)
      : first_join_(static_cast<NodeIndex>(graph.nodes.size())), conflicts_(conflicts), paths_(paths) {
    for (const Join& join : conflicts.joins) {
      NodeIndex last = 0;
      for (const DerivedEdge& edge : edges_to(join)) {
        last = std::max(last, edge.from < first_join_ ? paths.position_of(edge.from)
                                                      : notes_[edge.from - first_join_].last_position);
      }
      notes_.push_back({.last_position = last});
    }
  }

  /// One of them that does not.
  std::optional<NodeIndex> find_unordered(NodeIndex join, NodeIndex to) {
    Notes& notes = notes_[join - first_join_];
    if (notes.barrier && paths_.leads_to(*notes.barrier, to)) return std::nullopt;
    if (notes.unordered && !paths_.leads_to(*notes.unordered, to)) return notes.unordered;
    notes.unordered = search(join, to);
    if (notes.unordered) return notes.unordered;
    const PoolVector<NodeIndex> path = paths_.path_to(to, notes.last_position);
    notes.barrier =
        *std::ranges::partition_point(path, [&](NodeIndex node) { return search(join, node).has_value(); });
    return std::nullopt;
  }

 private:
  struct Notes {
    NodeIndex last_position = 0;
    std::optional<NodeIndex> barrier = {};
    std::optional<NodeIndex> unordered = {};  // The last answer.
  };

  std::span<const DerivedEdge> edges_to(const Join& join) const {
    return std::span(conflicts_.edges).subspan(join.first_edge, join.edge_count);
  }

  std::optional<NodeIndex> search(NodeIndex join, NodeIndex to) {
    for (PoolVector<NodeIndex> pending{join}; !pending.empty();) {
      const NodeIndex node = pending.back();
      pending.pop_back();
      if (node < first_join_) {
        if (!paths_.leads_to(node, to)) return node;
        continue;
      }
      const Notes& notes = notes_[node - first_join_];
      if (notes.barrier && paths_.leads_to(*notes.barrier, to)) continue;
      for (const DerivedEdge& edge : edges_to(conflicts_.joins[node - first_join_]))
        pending.push_back(edge.from);
    }
    return std::nullopt;
  }

  const NodeIndex first_join_;
  const Conflicts& conflicts_;
  Reachability& paths_;
  PoolVector<Notes> notes_;
};

bool conflict(const Use& a, const Use& b) {
  return a.node != b.node && (a.writes != 0 || b.writes != 0) && a.interval.begin < b.interval.end &&
         b.interval.begin < a.interval.end;
}

Problem describe_missing_edge(const Graph& graph, NodeIndex from, NodeIndex to,
                              const ResourceState& resource) {
  const std::string earlier = graph.label_of(from), later = graph.label_of(to);
  return {
      Problem::Kind::missing_edge,
      {earlier, later},
      resource.name,
      "Nodes \"" + earlier + "\" and \"" + later + "\" both use \"" + resource.name +
          "\", at least one writes it, and no path of edges orders them. Add one, or use Edges::derived."};
}

}  // namespace

// `conflicts` are between neighbours only. If those are all ordered, so is every pair. If not, a resource
// with few users has all its pairs listed; for one with many, that list could be the square of the graph's
// size.
void find_missing_edges(Graph& graph, const Conflicts& conflicts) {
  constexpr std::size_t few_uses = 256;
  Reachability paths(graph);
  const PoolVector<Use>& uses = graph.declarations->uses;
  std::set<std::tuple<NodeIndex, NodeIndex, std::uint64_t>> reported;
  const auto is_ordered = [&](NodeIndex from, NodeIndex to, const ResourceState& resource) {
    if (paths.leads_to(from, to)) return true;
    if (reported.emplace(from, to, resource.number).second) {
      graph.plan.problems.push_back(describe_missing_edge(graph, from, to, resource));
    }
    return false;
  };

  PoolMap<std::uint64_t, PoolVector<const Use*>> suspects;
  JoinChecker joins(graph, conflicts, paths);
  for (const DerivedEdge& edge : conflicts.edges) {
    if (edge.to >= graph.nodes.size()) continue;
    const auto from = edge.from < graph.nodes.size() ? edge.from : joins.find_unordered(edge.from, edge.to);
    const ResourceState& resource = *uses[edge.use].resource;
    if (from && !is_ordered(*from, edge.to, resource)) suspects.try_emplace(resource.number);
  }
  for (const Use& use : uses) {
    if (const auto suspect = suspects.find(use.resource->number); suspect != suspects.end())
      suspect->second.push_back(&use);
  }
  for (const auto& [number, its_uses] : suspects) {
    if (its_uses.size() > few_uses) continue;
    for (const Use* const a : its_uses) {
      for (const Use* const b : its_uses) {
        if (conflict(*a, *b) && paths.position_of(a->node) < paths.position_of(b->node))
          is_ordered(a->node, b->node, *a->resource);
      }
    }
  }
}

}  // namespace weft::detail
