// Task graphs: made-up shapes, and recordings of real ones.
#pragma once

#include <atomic>
#include <vector>

#include "harness/runtime.hpp"
#include "harness/work.hpp"

namespace bench {

/// Nanoseconds a node, of which 100 are work.
double graph_wavefront(HasGraphs auto& runtime) {
  constexpr int runs = 10;
  const Dag dag = wavefront_dag();
  struct alignas(64) Cell {
    std::uint64_t value;
  };
  std::vector<Cell> cells(dag.size());
  auto body = [&](unsigned node) {
    std::uint64_t input = cells[node].value;
    for (const unsigned before : dag.predecessors[node]) input += cells[before].value;
    cells[node].value = churn(input, steps_per_100ns);
  };
  for (int i = 0; i < runs; ++i) {
    for (unsigned node = 0; node < dag.size(); ++node) body(node);
  }
  const std::uint64_t expected = cells.back().value;

  auto graph = runtime.make_graph(dag, body);
  auto run = [&] {
    for (int i = 0; i < runs; ++i) graph.run();
  };
  auto verify = [&] { check(cells.back().value == expected, "graph_wavefront"); };
  return median_ns([&] { cells.assign(dag.size(), {}); }, run, verify) / runs / dag.size();
}

/// Nanoseconds a node.
double graph_chain(HasGraphs auto& runtime) {
  constexpr unsigned runs = 50, nodes = 1'000;
  Dag dag;
  dag.empty_nodes = true;
  dag.add_chain(nodes);
  struct alignas(128) {
    unsigned next;  // Reaches the end only if the nodes run in order.
  } chain{};
  auto graph = runtime.make_graph(dag, [&](unsigned node) {
    if (chain.next == node) ++chain.next;
  });
  auto run = [&] {
    for (unsigned i = 0; i < runs; ++i) {
      chain.next = 0;
      graph.run();
      check(chain.next == nodes, "graph_chain");
    }
  };
  return median_ns([] {}, run, [] {}) / runs / nodes;
}

/// The same while one timer is pending, as in most games.
double graph_chain_timer(HasTimers auto& runtime) {
  return runtime.with_pending_timer([&] { return graph_chain(runtime); });
}

/// Nanoseconds a node to build a fresh graph, run it once and destroy it.
template <class Runtime>
  requires HasGraphs<Runtime> || HasOneShotGraphs<Runtime>
double graph_build(Runtime& runtime) {
  Dag dag = wavefront_dag();
  dag.empty_nodes = true;
  auto body = [](unsigned) { Tally::add(); };
  auto run = [&] {
    if constexpr (HasGraphs<Runtime>) {
      runtime.make_graph(dag, body).run();
    } else {
      runtime.run_graph_once(dag, body);
    }
  };
  return median_ns(Tally::reset, run, [&] { check(Tally::total() == dag.size(), "graph_build"); }) /
         dag.size();
}

/// Milliseconds for 4 ms of work: 2 on two threads if the chain starts first, 3 if it starts last.
double graph_tail(HasGraphs auto& runtime) {
  constexpr unsigned loose = 40, chained = 20, head = loose / 2;
  Dag dag;
  while (dag.size() < head) dag.add();
  dag.add_chain(chained);
  while (dag.size() < loose + chained) dag.add();

  unsigned next_in_chain = head;
  auto graph = runtime.make_graph(dag, [&](unsigned node) {
    const bool in_chain = node >= head && node < head + chained;
    spin_for(in_chain ? 100us : 50us);
    if (in_chain) check(node == next_in_chain++, "graph_tail order");
    Tally::add();
  });
  auto prepare = [&] {
    Tally::reset();
    next_in_chain = head;
  };
  auto verify = [&] { check(Tally::total() == dag.size(), "graph_tail"); };
  return median_ns(prepare, [&] { graph.run(); }, verify) / 1e6;
}

/// Makespan over its lower bound, with the recorded times scaled to 20 ms of work in all.
template <HasGraphs Runtime>
double graph_recorded(Runtime& runtime, const Recording& recording, unsigned threads) {
  const auto recorded_second = std::chrono::duration<double, std::nano>(20ms) / recording.work();
  const Dag& dag = recording.dag;
  std::vector<std::atomic<bool>> ended(dag.size());
  auto body = [&](unsigned task) {
    for (const unsigned parent : dag.predecessors[task])
      check(ended[parent], "a task began before its parent ended");
    spin_for(std::chrono::round<Clock::duration>(recording.seconds[task] * recorded_second));
    check(!ended[task].exchange(true), "a task ran twice");
  };
  auto graph = [&] {
    if constexpr (HasDerivedGraphs<Runtime>) {
      return runtime.derive_graph(recording, body);
    } else {
      return runtime.make_graph(dag, body);
    }
  }();
  auto verify_and_reset = [&] {
    for (std::atomic<bool>& flag : ended) check(flag.exchange(false), "a task did not run");
  };
  const double bound = std::max(recording.work() / threads, recording.critical_path());
  return median_ns([] {}, [&] { graph.run(); }, verify_and_reset) / (bound * recorded_second.count());
}

}  // namespace bench
