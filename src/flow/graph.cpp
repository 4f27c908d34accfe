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

constinit Atomic<std::uint64_t> generations{0};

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

  Node node;
  node.graph_ = graph_;
  node.record_ = &record;
  node.generation_ = graph_->generation;
  return node;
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

bool Node::is_live() const { return graph_ != nullptr && graph_->generation == generation_; }

detail::NodeRecord* Node::record_to_change() const {
  if (!is_live()) {
    detail::warn(detail::Misuse::invalid_graph,
                 {"A setter of a Node that is empty, or whose graph has been cleared, ",
                  "does nothing. Use the Node that TaskGraph::add returned."});
    return nullptr;
  }
  graph_->prepare_to_change();
  return record_;
}

// Generations are unique, so an edge within one graph is recognised without looking into another.
void Node::connect(const Node& own, const Node& other, bool own_is_later) {
  if (!own.is_live() && other.is_live()) {
    connect(other, own, !own_is_later);
    return;
  }
  const detail::NodeRecord* const record = own.record_to_change();
  if (record == nullptr) return;
  if (other.generation_ != own.generation_) {
    own.graph_->with_unknown_edges.push_back(record->index);
  } else if (own_is_later) {
    own.graph_->edges.push_back({other.record_->index, record->index});
  } else {
    own.graph_->edges.push_back({record->index, other.record_->index});
  }
}

void Node::declare(const Region& region, bool writes) const {
  const detail::NodeRecord* const record = record_to_change();
  if (record == nullptr) return;
  auto& declarations = graph_->declarations;
  if (!declarations)
    declarations = detail::Ref<detail::Declarations>::adopt(&detail::make_pooled<detail::Declarations>());
  declarations->add(region, writes, record->index);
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
  return is_live() ? static_cast<Outcome>(record_->result & ~detail::NodeRecord::ran_bit) : Outcome::pending;
}

bool Node::ran() const { return is_live() && (record_->result & detail::NodeRecord::ran_bit) != 0; }

}  // namespace weft
