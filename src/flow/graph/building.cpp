// Building a graph.
#include <algorithm>
#include <utility>

#include "base/report.hpp"
#include "flow/data/resource_state.hpp"
#include "flow/graph/nodes.hpp"
#include "scheduler/job/thread.hpp"
#include "scheduler/worker/own_queue.hpp"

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
    record.name = copy;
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
  edges.clear();
  with_unknown_edges.clear();
  declarations = {};
  plan.footprint.uses.clear();
  resources.clear();
  arena.rewind();
  generation = ++generations;
}

void Graph::abort_in_use() const {
  abort_with(Misuse::graph_in_use, {describe(this_fiber().current->job), " changes a TaskGraph while it runs",
                                    nodes.empty() ? "" : "; its first node is \"" + label_of(0) + "\"",
                                    ". Wait for its runs first."});
}

}  // namespace detail

TaskGraph::TaskGraph(Edges edges) : graph_(&detail::make_pooled<detail::Graph>(edges)) {}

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

void TaskGraph::clear() { graph_->clear(); }

std::vector<Problem> TaskGraph::check() {
  const std::lock_guard lock(graph_->runs_mutex);
  detail::compile(*graph_);
  return graph_->plan.problems;
}

std::string TaskGraph::to_dot() {
  const std::lock_guard lock(graph_->runs_mutex);
  detail::compile(*graph_);
  return detail::to_dot(*graph_);
}

// The index is checked because generations come round again.
bool Node::is_live() const {
  return graph_ != nullptr && graph_->generation == generation_ && index_ < graph_->nodes.size();
}

detail::NodeRecord* Node::record_to_change() const {
  if (!is_live()) {
    detail::warn(detail::Misuse::invalid_graph,
                 {"A setter of a Node that is empty, or whose graph has been cleared, ",
                  "does nothing. Use the Node that TaskGraph::add returned."});
    return nullptr;
  }
  graph_->prepare_to_change();
  return graph_->nodes[index_];
}

// Never looks into the other node's graph unless it has to, since that may be gone.
void Node::connect(Node earlier, Node later, bool own_is_later) {
  detail::Graph* const graph = earlier.graph_;
  const Node newer(graph, earlier.generation_, std::max(earlier.index_, later.index_));
  if (graph == later.graph_ && earlier.generation_ == later.generation_ && newer.is_live() &&
      graph->can_add_to(graph->edges)) [[likely]] {
    graph->edges.push_back({earlier.index_, later.index_});
  } else {
    connect_in_full(earlier, later, own_is_later);
  }
}

WEFT_NOINLINE void Node::connect_in_full(Node earlier, Node later, bool own_is_later) {
  const auto [own, other] = own_is_later ? std::pair(later, earlier) : std::pair(earlier, later);
  const Node end = own.is_live() || !other.is_live() ? own : other;
  if (end.record_to_change() == nullptr) return;
  if (other.graph_ == own.graph_ && own.is_live() && other.is_live()) {
    end.graph_->edges.push_back({earlier.index_, later.index_});
  } else {
    end.graph_->with_unknown_edges.push_back(end.index_);
  }
}

void Node::declare(const Region& region, bool writes) const {
  if (record_to_change() == nullptr) return;
  auto& declarations = graph_->declarations;
  if (!declarations)
    declarations = detail::Ref<detail::Declarations>::adopt(&detail::make_pooled<detail::Declarations>());
  declarations->add(region, writes, index_);
  detail::ResourceState* const resource = detail::RegionAccess::resource_of(region);
  if (graph_->resources.empty() || graph_->resources.back().get() != resource)
    graph_->resources.push_back(detail::Ref<detail::ResourceState>::share(resource));
}

Node Node::priority(Priority priority) const {
  if (auto* const record = record_to_change()) record->priority = static_cast<std::uint8_t>(priority);
  return *this;
}

Node Node::thread(ThreadQueue& queue) const {
  if (auto* const record = record_to_change()) {
    record->thread = detail::QueueAccess::state_of(queue);
    graph_->needs_destructors = true;
  }
  return *this;
}

Node Node::grain(std::size_t grain) const {
  auto* const record = record_to_change();
  if (record != nullptr && record->type->is_loop) static_cast<detail::LoopNodeRecord*>(record)->grain = grain;
  return *this;
}

Node Node::always() const {
  if (auto* const record = record_to_change()) record->always = true;
  return *this;
}

Outcome Node::outcome() const {
  if (!is_live()) return Outcome::pending;
  return static_cast<Outcome>(graph_->nodes[index_]->result & ~detail::NodeRecord::ran_bit);
}

bool Node::ran() const {
  return is_live() && (graph_->nodes[index_]->result & detail::NodeRecord::ran_bit) != 0;
}

}  // namespace weft
