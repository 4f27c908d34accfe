// The shape of a task graph, apart from any runtime.
#pragma once

#include <utility>
#include <vector>

namespace bench {

/// Nodes are numbered in insertion order, which is also a topological order.
struct Dag {
  std::vector<std::vector<unsigned>> predecessors;
  bool empty_nodes = false;  ///< A hint, for runtimes that have a separate idiom for them.

  unsigned size() const { return static_cast<unsigned>(predecessors.size()); }
  unsigned add(std::vector<unsigned> after = {}) {
    predecessors.push_back(std::move(after));
    return size() - 1;
  }
  void add_chain(unsigned length) {
    for (unsigned last = add(); --length > 0;) last = add({last});
  }
};

/// A square grid in which each node follows the one above it and the one to its left.
inline Dag wavefront_dag() {
  constexpr unsigned side = 64;
  Dag dag;
  for (unsigned node = 0; node < side * side; ++node) {
    std::vector<unsigned> after;
    if (node >= side) after.push_back(node - side);
    if (node % side != 0) after.push_back(node - 1);
    dag.add(after);
  }
  return dag;
}

}  // namespace bench
