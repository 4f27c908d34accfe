#include <atomic>
#include <source_location>
#include <string>
#include <vector>

#include "c/callback.hpp"
#include "c/jobs.hpp"
#include "flow/graph/graph.hpp"
#include "weft/graph.hpp"

// A weft_node is the graph's `serial` in its upper half, and an index into `nodes` in its lower.
struct weft_graph : weft::TaskGraph {  // NOLINT(readability-identifier-naming): C's name.
  using TaskGraph::TaskGraph;

  static uint32_t next_serial() {
    static constinit std::atomic<uint32_t> serials{0};
    const uint32_t serial = ++serials;
    return serial != 0 ? serial : ++serials;
  }

  bool has(weft_node node) const {
    return node >> 32 == serial && static_cast<uint32_t>(node) < nodes.size();
  }
  weft::Node operator[](weft_node node) const { return nodes[static_cast<uint32_t>(node)]; }

  weft_node number(weft::Node node) {
    nodes.push_back(node);
    return weft_node{serial} << 32 | (nodes.size() - 1);
  }

  std::vector<weft::Node> nodes;
  uint32_t serial = next_serial();
};

struct weft::detail::GraphAccess {
  static const Graph& state_of(const TaskGraph& graph) { return *graph.graph_; }
  static JobHandle run_here(TaskGraph& graph) { return graph.run_here(); }
};

namespace weft::detail::c {
namespace {

weft_status require_idle(const weft_graph* graph) {
  if (graph == nullptr) return refuse_null("graph");
  if (GraphAccess::state_of(*graph).unfinished_runs == 0) return WEFT_OK;
  return explain(WEFT_ERROR_STATE, {"the graph cannot be changed while it runs. Wait for its runs first."});
}

weft_status check_node(const weft_graph& graph, const char* argument, weft_node node) {
  if (graph.has(node)) return WEFT_OK;
  return explain(WEFT_ERROR_ARGUMENT,
                 {"`", argument, "` names a node that is not of this graph, or from before it was cleared."});
}

weft_status check_new_node(const weft_graph* graph, const Sized<weft_node_options>& options) {
  if (const weft_status error = require_idle(graph)) return error;
  if (const weft_status error = check_work_options(options, WEFT_ALWAYS)) return error;
  for (const weft_node earlier : std::span(options->after, options->after_count)) {
    if (const weft_status error = check_node(*graph, "after", earlier)) return error;
  }
  return WEFT_OK;
}

template <class Callable>
weft_status add_node(weft_graph& graph, Callable&& callable, const weft_node_options& options,
                     weft_node* out) {
  const Node node = graph.add(options.name != nullptr ? options.name : "", std::forward<Callable>(callable),
                              std::source_location());
  if (const auto priority = priority_from(options.priority)) node.priority(*priority);
  if (options.flags != 0) node.always();
  if (options.thread != nullptr) node.thread(*options.thread);
  for (const weft_node earlier : std::span(options.after, options.after_count)) node.after(graph[earlier]);
  for (const weft_region& read : std::span(options.reads, options.read_count)) node.reads(region_from(read));
  for (const weft_region& written : std::span(options.writes, options.write_count))
    node.writes(region_from(written));
  const weft_node number = graph.number(node);
  if (out != nullptr) *out = number;
  return WEFT_OK;
}

}  // namespace
}  // namespace weft::detail::c

using namespace weft::detail::c;
using weft::detail::GraphAccess;

weft_status weft_graph_create(weft_edges edges, weft_graph** graph) {
  return giving(__func__, graph, "graph", [&](weft_graph*& made) -> weft_status {
    if (edges != WEFT_EDGES_DERIVED && edges != WEFT_EDGES_MANUAL)
      return refuse_value("edges", edges, "WEFT_EDGES_DERIVED or WEFT_EDGES_MANUAL");
    made = new weft_graph(edges == WEFT_EDGES_MANUAL ? weft::Edges::manual : weft::Edges::derived);
    return WEFT_OK;
  });
}

weft_status weft_graph_destroy(weft_graph* graph) {
  return guarded(__func__, [&]() -> weft_status {
    if (graph != nullptr && GraphAccess::state_of(*graph).unfinished_runs != 0) {
      if (const weft_status error = require_able_to_wait(&GraphAccess::state_of(*graph))) return error;
    }
    delete graph;
    return WEFT_OK;
  });
}

WEFT_FLATTEN weft_status weft_graph_add(weft_graph* graph, weft_function function, void* context,
                                        const weft_node_options* options, weft_node* node) {
  return guarded(__func__, [&] {
    if (function == nullptr) return refuse_null("function");
    const Sized given(options);
    if (const weft_status error = check_new_node(graph, given)) return error;
    if (given->count != nullptr)
      return explain(WEFT_ERROR_ARGUMENT, {"the option `count` is for weft_graph_add_parallel."});
    return with_callable(function, context, given->cleanup,
                         [&](auto callable) { return add_node(*graph, std::move(callable), *given, node); });
  });
}

weft_status weft_graph_add_parallel(weft_graph* graph, size_t count, size_t min_range, weft_loop_body body,
                                    void* context, const weft_node_options* options, weft_node* node) {
  return guarded(__func__, [&] {
    if (body == nullptr) return refuse_null("body");
    const Sized given(options);
    if (const weft_status error = check_new_node(graph, given)) return error;
    if (given->count != nullptr && count != 0)
      return refuse_value("count", static_cast<long long>(count), "0, since the options have a `count`");
    auto loop = [count, min_range, body, ask = given->count, owned = OwnedContext(context, given->cleanup)] {
      run_ranges(nullptr, ask != nullptr ? ask(owned.get()) : count, min_range, body, owned.get());
    };
    return add_node(*graph, std::move(loop), *given, node);
  });
}

weft_status weft_graph_add_edge(weft_graph* graph, weft_node earlier, weft_node later) {
  return guarded(__func__, [&]() -> weft_status {
    if (const weft_status error = require_idle(graph)) return error;
    if (const weft_status error = check_node(*graph, "earlier", earlier)) return error;
    if (const weft_status error = check_node(*graph, "later", later)) return error;
    (*graph)[later].after((*graph)[earlier]);
    return WEFT_OK;
  });
}

weft_status weft_graph_clear(weft_graph* graph) {
  return guarded(__func__, [&]() -> weft_status {
    if (const weft_status error = require_idle(graph)) return error;
    graph->clear();
    graph->nodes.clear();
    graph->serial = weft_graph::next_serial();
    return WEFT_OK;
  });
}

weft_status weft_graph_check(weft_graph* graph) {
  return guarded(__func__, [&]() -> weft_status {
    if (graph == nullptr) return refuse_null("graph");
    std::string lines;
    for (const weft::Problem& problem : graph->check()) lines.append("\n").append(problem.message);
    return lines.empty() ? WEFT_OK : explain(WEFT_ERROR_GRAPH, {"the graph cannot run.", lines});
  });
}

weft_status weft_graph_run(weft_graph* graph) {
  return guarded(__func__, [&] {
    using namespace weft::detail;
    if (graph == nullptr) return refuse_null("graph");
    if (const weft_status error = require_scheduler()) return error;
    if (const weft_status error = require_able_to_wait(&GraphAccess::state_of(*graph))) return error;
    // Not run(), which would rethrow what a callback has thrown.
    const weft::JobHandle handle = GraphAccess::run_here(*graph);
    Completion& run = *HandleAccess::job_of(handle);
    return report_outcome(run, wait_for(run, never));
  });
}

weft_status weft_graph_launch(weft_graph* graph, const weft_job_options* options, weft_job** job) {
  return giving_job(__func__, job, [&] {
    if (graph == nullptr) return refuse_null("graph");
    if (Sized(options)->cleanup != nullptr)
      return explain(WEFT_ERROR_ARGUMENT, {"`cleanup` is set, but a run has no context to call it with."});
    return submit_with(options, job, [&](const weft::JobOptions& settings, const weft_job_options&) {
      return graph->launch(settings);
    });
  });
}

weft_status weft_graph_cancel(weft_graph* graph) {
  return guarded(__func__, [&]() -> weft_status {
    if (graph == nullptr) return refuse_null("graph");
    graph->cancel();
    return WEFT_OK;
  });
}

weft_status weft_graph_node_status(weft_graph* graph, weft_node node) {
  return guarded(__func__, [&] {
    if (graph == nullptr) return refuse_null("graph");
    if (const weft_status error = check_node(*graph, "node", node)) return error;
    const weft_status status = status_of((*graph)[node].outcome());
    return status == WEFT_FAILED ? explain(status, {graph->error()}) : status;
  });
}

weft_status weft_graph_to_dot(weft_graph* graph, char** text) {
  return giving(__func__, text, "text", [&](char*& out) {
    return graph != nullptr ? give_text(graph->to_dot(), out) : refuse_null("graph");
  });
}
