#include "flow/graph/subgraph.hpp"

#include <algorithm>
#include <mutex>
#include <span>
#include <string>

#include "flow/data/pool_map.hpp"
#include "flow/graph/launch.hpp"
#include "flow/graph/run.hpp"

namespace weft::detail {
namespace {

void call_subgraph(NodeRecord& record) noexcept {
  auto& node = static_cast<SubgraphNode&>(record);
  node.has_left_marks = run_subgraph(*node.subgraph, node);
}

constexpr NodeType subgraph_type{
    .call = call_subgraph,
    .destroy = [](NodeRecord& node) { static_cast<SubgraphNode&>(node).~SubgraphNode(); },
    .has_trivial_callable = false,
    .is_loop = false,
    .returns_task = false,
    .is_subgraph = true};

std::string label_of(const SubgraphNode& node) {
  return static_cast<Graph*>(node.group)->label_of(node.index);
}

/// A depth-first search for a graph that contains itself.
class Nesting {
 public:
  /// If so, `path` leads from `graph` round the loop.
  bool has_loop(const Graph& graph) {
    const auto [entry, is_new] = is_on_path_.try_emplace(&graph, true);
    if (!is_new) return entry->second;
    for (const SubgraphNode* const node : graph.subgraphs) {
      path.push_back(node);
      if (node->subgraph != nullptr && has_loop(*node->subgraph)) return true;
      path.pop_back();
    }
    is_on_path_[&graph] = false;
    return false;
  }

  PoolVector<const SubgraphNode*> path;

 private:
  PoolMap<const Graph*, bool> is_on_path_;
};

Problem describe_loop(std::span<const SubgraphNode* const> path) {
  Problem problem{.kind = Problem::Kind::cycle, .message = "A graph contains itself, through these nodes: "};
  const auto first =
      std::ranges::find(path, static_cast<JobGroup*>(path.back()->subgraph), &SubgraphNode::group);
  for (const SubgraphNode* const node : std::span(first, path.end())) {
    problem.nodes.push_back(label_of(*node));
    problem.message += (problem.nodes.size() == 1 ? "\"" : " -> \"") + problem.nodes.back() + '"';
  }
  problem.message += ". To run a graph more than once, use repeat().";
  return problem;
}

void take_in(Graph& graph, const SubgraphNode& node) {
  PoolVector<Use>& uses = graph.declarations->uses;
  const std::string label = label_of(node);
  uses.insert(uses.end(), node.own_uses.uses.begin(), node.own_uses.uses.end());
  if (node.subgraph == nullptr) {
    graph.plan.problems.push_back(
        {.kind = Problem::Kind::unknown_node,
         .nodes = {label},
         .message = "The sub-graph of node \"" + label +
                    "\" has been destroyed. Keep it as long as this graph, or move it in."});
    return;
  }
  const Plan& inner = node.subgraph->plan;
  for (const Use& use : inner.footprint.uses) uses.emplace_back(use).node = node.index & 0x7FFF'FFFFU;
  graph.plan.least_urgent = std::max(graph.plan.least_urgent, inner.least_urgent);
  for (Problem problem : inner.problems) {
    for (std::string& name : problem.nodes) name.insert(0, label + "/");
    problem.message.insert(0, "In \"" + label + "\": ");
    graph.plan.problems.push_back(std::move(problem));
  }
}

}  // namespace

SubgraphNode::SubgraphNode(Graph& its_parent, Graph& its_subgraph)
    : NodeRecord(subgraph_type, nullptr), subgraph(&its_subgraph) {
  its_parent.subgraphs.push_back(this);
  const std::lock_guard lock(its_subgraph.runs_mutex);
  its_subgraph.parents.push_back(&its_parent);
}

SubgraphNode::~SubgraphNode() {
  if (subgraph == nullptr) return;
  const std::lock_guard lock(subgraph->runs_mutex);
  *std::ranges::find(subgraph->parents, static_cast<Graph*>(group)) = subgraph->parents.back();
  subgraph->parents.pop_back();
}

void compile_subgraphs(Graph& graph) {
  if (Nesting().has_loop(graph)) return;
  for (const SubgraphNode* const node : graph.subgraphs) {
    if (node->subgraph != nullptr) lock_compiled(*node->subgraph).unlock();
  }
}

bool take_in_subgraphs(Graph& graph) {
  if (Nesting nesting; nesting.has_loop(graph)) {
    graph.plan.problems.push_back(describe_loop(nesting.path));
    return false;
  }
  if (!graph.declarations) graph.declarations = Ref<Declarations>::adopt(&make_pooled<Declarations>());
  std::erase_if(graph.declarations->uses,
                [&](const Use& use) { return graph.nodes[use.node]->type->is_subgraph; });
  for (const SubgraphNode* const node : graph.subgraphs) take_in(graph, *node);
  return true;
}

// An outer run may have yet to reach the graph between, so the outermost are waited for too.
void leave_parents(Graph& graph) {
  if (graph.parents.empty()) return;
  PoolMap<const Graph*, bool> seen;
  for (PoolVector<Graph*> pending = graph.parents; !pending.empty();) {
    Graph& outer = *pending.back();
    pending.pop_back();
    if (!seen.emplace(&outer, true).second) continue;
    wait_for_runs(outer);
    pending.insert(pending.end(), outer.parents.begin(), outer.parents.end());
  }
  for (Graph* const parent : std::exchange(graph.parents, {})) {
    if (!std::exchange(seen[parent], false)) continue;
    parent->prepare_to_change();
    for (SubgraphNode* const node : parent->subgraphs) {
      if (node->subgraph == &graph) node->subgraph = nullptr;
    }
  }
}

}  // namespace weft::detail
