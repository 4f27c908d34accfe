#include "flow/graph/overlap.hpp"

#include <algorithm>
#include <new>
#include <numeric>
#include <ranges>
#include <tuple>

#include "flow/graph/nodes.hpp"

namespace weft::detail {
namespace {

using CrossEdge = Replica::CrossEdge;

constexpr NodeType proxy_type{Proxy::call, Proxy::destroy, false, false, false};
constexpr NodeType task_proxy_type{Proxy::call, Proxy::destroy, false, false, true};

/// What a replica has beyond its graph. The joins are numbered on from that graph's nodes.
struct Crossing {
  PoolVector<CrossEdge> cross_edges;
  PoolVector<DerivedEdge> from_joins;
  NodeIndex join_count = 0;
};

// Says which joins lie on a path from the first run to the second. A join is made after all that lead to it.
PoolVector<bool> find_joins_between(const Conflicts& found, NodeIndex own_count) {
  const NodeIndex first_join = 2 * own_count;
  PoolVector<bool> is_reached(found.joins.size()), leads_on(found.joins.size());
  for (const DerivedEdge& edge : found.edges) {
    if (edge.to >= first_join &&
        (edge.from < own_count || (edge.from >= first_join && is_reached[edge.from - first_join])))
      is_reached[edge.to - first_join] = true;
  }
  for (const DerivedEdge& edge : std::views::reverse(found.edges)) {
    if (edge.from >= first_join && edge.to >= own_count &&
        (edge.to < first_join || leads_on[edge.to - first_join]))
      leads_on[edge.from - first_join] = is_reached[edge.from - first_join];
  }
  return leads_on;
}

Crossing find_crossing(const Graph& graph, const Conflicts& found, NodeIndex own_count) {
  constexpr NodeIndex nowhere = ~NodeIndex{0};
  Crossing crossing;
  PoolVector<NodeIndex> in_replica(own_count, nowhere);  // By the numbers that `found` uses.
  for (NodeIndex node = 0; node < own_count; ++node) {
    in_replica.push_back(node);
    crossing.cross_edges.push_back({{{node, node}, CrossEdge::to_itself}});
  }
  for (const bool is_between : find_joins_between(found, own_count))
    in_replica.push_back(is_between ? static_cast<NodeIndex>(graph.nodes.size()) + crossing.join_count++
                                    : nowhere);

  for (const DerivedEdge& edge : found.edges) {
    const NodeIndex to = in_replica[edge.to];
    if (to == nowhere) continue;
    if (edge.from < own_count) crossing.cross_edges.push_back({{{edge.from, to}, edge.use}});
    if (edge.from >= 2 * own_count && in_replica[edge.from] != nowhere)
      crossing.from_joins.push_back({{in_replica[edge.from], to}, edge.use});
  }
  auto& edges = crossing.cross_edges;
  std::ranges::sort(edges, {},
                    [](const CrossEdge& edge) { return std::tuple(edge.from, edge.to, ~edge.use); });
  const auto repeats =
      std::ranges::unique(edges, {}, [](const CrossEdge& edge) { return std::pair(edge.from, edge.to); });
  edges.erase(repeats.begin(), repeats.end());
  return crossing;
}

void copy_structure(Replica& replica, const Graph& graph, const Crossing& crossing) {
  bool has_priorities = false;
  for (NodeRecord* const node : graph.nodes) {
    const NodeType& type = node->type->returns_task ? task_proxy_type : proxy_type;
    replica.nodes.push_back(::new (replica.arena.take(sizeof(Proxy), alignof(Proxy))) Proxy(type, *node));
    replica.nodes.back()->group = &replica;
    has_priorities = has_priorities || node->priority != NodeRecord::no_priority;
  }
  replica.needs_destructors = true;
  Plan& plan = replica.plan;
  for (NodeIndex join = 0; join < crossing.join_count; ++join)
    plan.order.push_back(add_join_node(replica, has_priorities).index);
  for (NodeIndex position = 0; position < graph.nodes.size(); ++position)
    plan.order.push_back(graph.node_at(position));

  replica.edges = graph.edges;
  plan.derived_edges = graph.plan.derived_edges;
  plan.derived_edges.insert(plan.derived_edges.end(), crossing.from_joins.begin(), crossing.from_joins.end());
  if (!graph.declarations) return;
  replica.declarations = Ref<Declarations>::adopt(&make_pooled<Declarations>());
  replica.declarations->uses = graph.declarations->uses;
  plan.footprint.uses = graph.plan.footprint.uses;
}

void prepare_to_run(Replica& replica, const Crossing& crossing) {
  list_successors(replica);
  for (NodeRecord* const node : replica.nodes) {
    node->run = run_replica_node;
    node->shares_a_successor = true;
  }
  replica.cross_edges = crossing.cross_edges;
  replica.first_cross_edge.assign(replica.progress.size() + 1, 0);
  for (const CrossEdge& edge : replica.cross_edges) {
    ++replica.first_cross_edge[edge.from + 1];
    ++replica.nodes[edge.to]->predecessors;
  }
  std::partial_sum(replica.first_cross_edge.begin(), replica.first_cross_edge.end(),
                   replica.first_cross_edge.begin());

  prepare_nodes_to_run(replica);
  for (const CrossEdge& edge : replica.cross_edges)
    replica.plan.unmet.expect(*replica.nodes[edge.from], *replica.nodes[edge.to]);
  replica.plan.unmet.expect_sink(*replica.nodes.front());  // For whoever starts the run. See follow_run().
}

}  // namespace

void make_replicas(Graph& graph, const Conflicts& of_two_runs) {
  const auto own_count = static_cast<NodeIndex>(graph.nodes.size() - graph.plan.join_count);
  const Crossing crossing = find_crossing(graph, of_two_runs, own_count);
  while (graph.replicas.size() < graph.overlap) {
    Replica& replica = *graph.replicas.emplace_back(&make_pooled<Replica>(graph.mode, own_count));
    copy_structure(replica, graph, crossing);
    prepare_to_run(replica, crossing);
  }
}

void destroy_replicas(Graph& graph) {
  for (Replica* const replica : graph.replicas) destroy_pooled(*replica);
  graph.replicas.clear();
}

}  // namespace weft::detail
