// Task graphs: built once, and run frame after frame.
#pragma once

#include <concepts>
#include <cstddef>
#include <new>
#include <source_location>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "weft/detail/node_record.hpp"
#include "weft/node.hpp"
#include "weft/schedule.hpp"

namespace weft {

namespace detail {
struct GraphAccess;
}

/// What orders the nodes of a graph.
enum class Edges {
  /// Explicit edges and declared data. Conflicting nodes run in the graph's serial order, which again and
  /// again takes the earliest-added node whose explicit predecessors have all been taken.
  derived,
  /// Explicit edges alone. Each conflict that they leave unordered is a `Problem`.
  manual,
};

/// Why a graph cannot run.
struct Problem {
  enum class Kind {
    cycle,         ///< `nodes` are those of one loop of edges, or of sub-graphs that contain each other.
    missing_edge,  ///< The two `nodes`, earlier first, conflict on `resource`, and nothing orders them.
    unknown_node,  ///< The node in `nodes` has an edge to an empty `Node`, or to one of another graph. Or its
                   ///< sub-graph has been destroyed.
  };

  Kind kind = Kind::cycle;
  std::vector<std::string> nodes = {};
  std::string resource = {};
  std::string message = {};
};

/// A set of jobs and the order among them. One thread at a time may change it, and only while it does not
/// run; otherwise that is `graph_in_use`. Run repeatedly, it times its nodes and starts the longest path
/// first.
class WEFT_API TaskGraph {
 public:
  explicit TaskGraph(Edges edges = Edges::derived);
  /// The name is that of its runs, unless their options give another.
  explicit TaskGraph(std::string_view name, Edges edges = Edges::derived);
  /// Nodes and unfinished runs go with the graph; `other` is left empty.
  TaskGraph(TaskGraph&& other) noexcept;
  TaskGraph& operator=(TaskGraph&& other) noexcept;
  /// Waits for its runs, and for those of the graphs that contain it.
  ~TaskGraph();

  /// Adds a node that calls `job()` in each run. The graph keeps the callable, and a copy of the name.
  template <detail::JobFunction Callable, bool Throws = detail::exceptions_enabled>
  Node add(std::string_view name, Callable&& job,
           std::source_location site = std::source_location::current()) {
    return add_node<detail::NodeRecord, Throws>(name, std::forward<Callable>(job), site);
  }
  template <detail::JobFunction Callable, bool Throws = detail::exceptions_enabled>
  Node add(Callable&& job, std::source_location site = std::source_location::current()) {
    return add<Callable, Throws>({}, std::forward<Callable>(job), site);
  }

  /// These only say what is wrong with the function.
  template <detail::WrongJobFunction Given>
  Node add(std::string_view, Given&&) {
    detail::refuse_job<Given>();
    return {};
  }
  template <detail::WrongJobFunction Given>
  Node add(Given&&) {
    detail::refuse_job<Given>();
    return {};
  }

  /// Adds a node that runs `subgraph`, and declares what its nodes declare, also those added later. It ends
  /// as that run does. Changing `subgraph` counts as changing this graph; destroying it first is a `Problem`.
  Node add(std::string_view name, TaskGraph& subgraph);
  /// The same, and this graph keeps it.
  Node add(std::string_view name, TaskGraph&& subgraph);

  /// Adds a node that is a `parallel_for`. `count` may be a callable, which is asked each time the node
  /// starts.
  template <detail::LateCount Count, class Body, bool Throws = detail::exceptions_enabled>
  Node add_parallel_for(std::string_view name, Count count, Body&& body,
                        std::source_location site = std::source_location::current()) {
    return add_node<detail::LoopNodeRecord, Throws>(
        name,
        [count = std::move(count), body = std::forward<Body>(body)](std::size_t grain) mutable {
          parallel_for(detail::ask_count(count), {.grain = grain}, body);
        },
        site);
  }
  template <detail::LateCount Count, class Body, bool Throws = detail::exceptions_enabled>
  Node add_parallel_for(Count count, Body&& body,
                        std::source_location site = std::source_location::current()) {
    return add_parallel_for<Count, Body, Throws>({}, std::move(count), std::forward<Body>(body), site);
  }

  /// Lets this many runs be under way at once: from 1, the default, to 64, or else that is `bad_argument`. A
  /// node then follows only its own previous run, its edges within its run, and the earlier runs' nodes whose
  /// declared data conflicts with its own. Runs still finish in order.
  void overlap(unsigned runs);

  /// Its problems; none if it can run. Where `check` is a macro, as in Unreal, write `(graph.check)()`.
  [[nodiscard]] std::vector<Problem>(check)();

  /// Runs every node, and waits, as `launch().wait()` does: it rethrows the first exception, and otherwise
  /// gives the worst outcome. In a job, the nodes may also use what that job has declared, and the run is
  /// ordered for the rest. If the graph has a problem, or an earlier user of its data waits for the calling
  /// job, nothing runs: that is an `invalid_graph` warning, and `failed`.
  template <bool Throws = detail::exceptions_enabled>
  Outcome run() {
    return run_here().wait<Throws>();
  }

  /// Schedules a run, as one job that declares the regions of all the nodes. Any thread may call it; runs
  /// queue in order. What a node spoils does not stop this graph's next run, which clears it by writing it
  /// again.
  JobHandle launch(const JobOptions& options = {});

  /// Cancels the unfinished runs.
  void cancel();

  /// Why the last run to finish failed; empty if it did not.
  [[nodiscard]] std::string error() const;

  /// Removes all nodes, and keeps the memory.
  void clear();

  /// The graph in Graphviz's language. Derived edges are dashed, and labelled with their resource. A
  /// sub-graph is a cluster.
  [[nodiscard]] std::string to_dot();

 private:
  friend detail::GraphAccess;

  template <class Record, bool Throws, class Callable>
  Node add_node(std::string_view name, Callable&& callable, std::source_location site) {
    using Typed = detail::TypedNode<Record, std::decay_t<Callable>, Throws>;
    void* const room = make_room(sizeof(Typed), alignof(Typed));
    return enter(*::new (room) Typed(site, std::forward<Callable>(callable)), name);
  }

  void* make_room(std::size_t size, std::size_t alignment);
  Node enter(detail::NodeRecord& record, std::string_view name);
  JobHandle run_here();

  detail::Graph* graph_;
};

}  // namespace weft
