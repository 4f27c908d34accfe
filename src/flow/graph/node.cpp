// What can be said of a node, and asked of it.
#include "weft/node.hpp"

#include <algorithm>
#include <mutex>
#include <utility>

#include "base/report.hpp"
#include "flow/data/resource_state.hpp"
#include "flow/graph/replica.hpp"
#include "flow/graph/subgraph.hpp"
#include "scheduler/job/thread.hpp"
#include "scheduler/worker/own_queue.hpp"

namespace weft {
namespace detail {
namespace {

// Where runs overlap, the node may since have run again for a later one than the caller's.
std::uint8_t result_of(Graph& graph, NodeIndex node) {
  const Job* const job = graph.overlap > 1 ? this_fiber().current->job : nullptr;
  if (job != nullptr && job->access.run != 0) {
    const std::lock_guard lock(graph.runs_mutex);
    for (const Replica* const replica : graph.replicas) {
      if (replica->run_number == job->access.run && replica->progress[node] == Replica::Progress::finished)
        return replica->nodes[node]->result;
    }
  }
  return graph.nodes[node]->result;
}

}  // namespace
}  // namespace detail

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
  detail::NodeRecord* const record = record_to_change();
  if (record == nullptr) return;
  if (record->type->is_subgraph)
    static_cast<detail::SubgraphNode*>(record)->own_uses.add(region, writes, index_);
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

detail::NodeOptions* Node::options_to_change() const {
  using detail::NodeOptions;
  detail::NodeRecord* const record = record_to_change();
  if (record == nullptr) return nullptr;
  if (!record->options) {
    record->options = detail::Ref<NodeOptions>::adopt(
        &detail::make_pooled<NodeOptions>(detail::destroy_pooled_as<NodeOptions, detail::Counted>));
  }
  graph_->needs_destructors = true;
  return record->options.get();
}

Node Node::thread(ThreadQueue& queue) const {
  if (is_live() && graph_->nodes[index_]->type->is_subgraph) {
    detail::abort_with(detail::Misuse::bad_argument, {"Node \"", graph_->label_of(index_),
                                                      "\" is a sub-graph, and cannot be given a thread. ",
                                                      "Call thread() on those of its nodes that need one."});
  }
  if (auto* const options = options_to_change()) options->thread = detail::QueueAccess::state_of(queue);
  return *this;
}

Node Node::add_condition(detail::Ref<detail::NodeQuery> condition) const {
  if (auto* const options = options_to_change()) options->conditions.push_back(std::move(condition));
  return *this;
}

Node Node::set_count(detail::Ref<detail::NodeQuery> count) const {
  if (auto* const options = options_to_change()) options->count = std::move(count);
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
  return static_cast<Outcome>(detail::result_of(*graph_, index_) & ~detail::NodeRecord::ran_bit);
}

bool Node::ran() const {
  return is_live() && (detail::result_of(*graph_, index_) & detail::NodeRecord::ran_bit) != 0;
}

}  // namespace weft
