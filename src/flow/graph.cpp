// Building a graph.
#include "flow/graph.hpp"

#include <algorithm>
#include <utility>

#include "base/report.hpp"
#include "flow/graph_run.hpp"
#include "scheduler/own_queue.hpp"
#include "scheduler/thread.hpp"

namespace weft {
namespace detail {
namespace {

constinit Atomic<std::uint32_t> generations{0};

constexpr std::size_t max_nodes = std::size_t{1} << 31;

}  // namespace

Graph::Graph(Edges edge_mode) : mode(edge_mode), generation(++generations) {}

Graph::~Graph() { clear(); }

void Graph::clear() {
  prepare_to_change();
  for (NodeRecord* const node : nodes) node->type->destroy(*node);
  nodes.clear();
  edges.clear();
  with_unknown_edges.clear();
  declarations = {};
  plan.footprint.uses.clear();
  arena.rewind();
  generation = ++generations;
}

std::string Graph::label_of(NodeIndex node) const {
  return nodes[node]->name != nullptr ? nodes[node]->name : "#" + std::to_string(node);
}

void Graph::abort_in_use() const {
  abort_with(Misuse::graph_in_use, {describe(this_fiber().frame->job), " changes a TaskGraph while it runs",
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
  detail::wait_for_runs(*graph_);
  detail::destroy_pooled(*graph_);
}

void* TaskGraph::make_room(std::size_t size, std::size_t alignment) {
  graph_->prepare_to_change();
  if (graph_->nodes.size() == detail::max_nodes) {
    detail::abort_with(detail::Misuse::out_of_memory, {"A TaskGraph has room for 2^31 nodes. Split it."});
  }
  return graph_->arena.take(size, alignment);
}

Node TaskGraph::enter(detail::NodeRecord& record, std::string_view name) {
  if (!name.empty()) {
    auto* const copy = static_cast<char*>(graph_->arena.take(name.size() + 1, 1));
    *std::ranges::copy(name, copy).out = '\0';
    record.name = copy;
  }
  record.run = detail::run_node;
  record.group = graph_;
  record.index = static_cast<detail::NodeIndex>(graph_->nodes.size());
  graph_->nodes.push_back(&record);
  return {graph_, graph_->generation, record.index};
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
void Node::connect(Node own, Node other, bool own_is_later) {
  if (other.graph_ != own.graph_ || !own.is_live() || !other.is_live()) [[unlikely]] {
    note_unknown_edge(own.is_live() || !other.is_live() ? own : other);
    return;
  }
  own.graph_->prepare_to_change();
  if (!own_is_later) std::swap(own, other);
  own.graph_->edges.push_back({other.index_, own.index_});
}

WEFT_NOINLINE void Node::note_unknown_edge(Node end) {
  if (end.record_to_change() != nullptr) end.graph_->with_unknown_edges.push_back(end.index_);
}

void Node::declare(const Region& region, bool writes) const {
  if (record_to_change() == nullptr) return;
  auto& declarations = graph_->declarations;
  if (!declarations)
    declarations = detail::Ref<detail::Declarations>::adopt(&detail::make_pooled<detail::Declarations>());
  declarations->add(region, writes, index_);
}

Node Node::priority(Priority priority) const {
  if (auto* const record = record_to_change()) record->priority = static_cast<std::uint8_t>(priority);
  return *this;
}

Node Node::thread(ThreadQueue& queue) const {
  if (auto* const record = record_to_change()) record->thread = detail::QueueAccess::state_of(queue);
  return *this;
}

Node Node::grain(std::size_t grain) const {
  if (auto* const record = record_to_change()) record->grain = grain;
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
