// Building a graph.
#include <algorithm>
#include <new>
#include <string>
#include <utility>

#include "base/name.hpp"
#include "base/report.hpp"
#include "flow/data/resource_state.hpp"
#include "flow/graph/nodes.hpp"
#include "flow/graph/overlap.hpp"
#include "flow/graph/subgraph.hpp"
#include "scheduler/job/thread.hpp"

namespace weft {
namespace detail {
namespace {

constinit Atomic<std::uint32_t> generations{0};
constinit Atomic<std::uint64_t> graphs_made{0};

constexpr std::size_t max_nodes = std::size_t{1} << 31;

WEFT_NOINLINE void* make_room_in_full(Graph& graph, std::size_t size, std::size_t alignment) {
  graph.prepare_to_change();
  if (graph.nodes.size() >= max_nodes)
    abort_with(Misuse::out_of_memory, {"A TaskGraph has room for 2^31 nodes. Split it."});
  return graph.arena.take(size, alignment);
}

WEFT_ALWAYS_INLINE void list_node(Graph& graph, NodeRecord& record) {
  const auto index = static_cast<NodeIndex>(graph.nodes.size());
  graph.nodes.push_back(&record);
  record.run = run_node;
  record.group = &graph;
  record.index = index;
  if (!record.type->has_trivial_callable) graph.needs_destructors = true;
}

WEFT_NOINLINE void list_node_in_full(Graph& graph, NodeRecord& record, std::string_view name) {
  if (!name.empty()) {
    auto* const copy = static_cast<char*>(graph.arena.take(name.size() + 1, 1));
    *std::ranges::copy(name, copy).out = '\0';
    record.name = NameAccess::transient(copy);
  }
  list_node(graph, record);
}

}  // namespace

Graph::Graph(Edges edge_mode) : mode(edge_mode), id(++graphs_made), generation(++generations) {}

Graph::~Graph() { clear(); }

void Graph::clear() {
  prepare_to_change();
  if (std::exchange(needs_destructors, false)) {
    for (NodeRecord* const node : nodes) node->type->destroy(*node);
  }
  nodes.clear();
  subgraphs.clear();
  edges.clear();
  with_unknown_edges.clear();
  declarations = {};
  plan.footprint.uses.clear();
  resources.clear();
  arena.rewind();
  generation = ++generations;
}

// A graph that contains this one has a plan only while this one has.
void Graph::drop_plan() {
  is_compiled = false;
  for (Graph* const parent : parents) parent->prepare_to_change();
  destroy_replicas(*this);
  nodes.resize(nodes.size() - std::exchange(plan.join_count, 0));
}

void Graph::abort_in_use() const {
  abort_with(Misuse::graph_in_use, {describe(this_fiber().current->job), " changes a TaskGraph while it runs",
                                    nodes.empty() ? "" : "; its first node is \"" + label_of(0) + "\"",
                                    ". Wait for its runs first."});
}

}  // namespace detail

TaskGraph::TaskGraph(Edges edges) : graph_(&detail::make_pooled<detail::Graph>(edges)) {}

TaskGraph::TaskGraph(std::string_view name, Edges edges) : TaskGraph(edges) { graph_->name = name; }

TaskGraph::TaskGraph(TaskGraph&& other) noexcept : TaskGraph(other.graph_->mode) {
  std::swap(graph_, other.graph_);
}

TaskGraph& TaskGraph::operator=(TaskGraph&& other) noexcept {
  TaskGraph replaced(std::move(other));
  std::swap(graph_, replaced.graph_);
  return *this;
}

TaskGraph::~TaskGraph() {
  if (detail::is_work_abandoned()) return;  // Its nodes may still be running.
  detail::leave_parents(*graph_);
  detail::wait_for_runs(*graph_);
  detail::destroy_pooled(*graph_);
}

void* TaskGraph::make_room(std::size_t size, std::size_t alignment) {
  void* const room = graph_->can_add_to(graph_->nodes) ? graph_->arena.try_take(size, alignment) : nullptr;
  return room != nullptr ? room : detail::make_room_in_full(*graph_, size, alignment);
}

Node TaskGraph::enter(detail::NodeRecord& record, std::string_view name) {
  detail::Graph& graph = *graph_;
  if (name.empty() && graph.can_add_to(graph.nodes)) [[likely]] {
    detail::list_node(graph, record);
  } else {
    detail::list_node_in_full(graph, record, name);
  }
  return {&graph, graph.generation, record.index};
}

Node TaskGraph::add(std::string_view name, TaskGraph& subgraph) {
  using detail::SubgraphNode;
  void* const room = make_room(sizeof(SubgraphNode), alignof(SubgraphNode));
  return enter(*::new (room) SubgraphNode(*graph_, *subgraph.graph_), name);
}

Node TaskGraph::add(std::string_view name, TaskGraph&& subgraph) {
  TaskGraph owned(std::move(subgraph));
  const Node node = add(name, owned);
  graph_->subgraphs.back()->owned = std::move(owned);
  return node;
}

void TaskGraph::overlap(unsigned runs) {
  if (runs < 1 || runs > detail::most_overlapping_runs) {
    detail::abort_with(detail::Misuse::bad_argument,
                       {"TaskGraph::overlap is given ", std::to_string(runs),
                        " runs. Give from 1, for runs that take turns, to 64."});
  }
  graph_->prepare_to_change();
  graph_->overlap = runs;
}

void TaskGraph::clear() { graph_->clear(); }

std::vector<Problem> TaskGraph::check() {
  const auto lock = detail::lock_compiled(*graph_);
  return graph_->plan.problems;
}

std::string TaskGraph::to_dot() {
  const auto lock = detail::lock_compiled(*graph_);
  return detail::to_dot(*graph_);
}

}  // namespace weft
