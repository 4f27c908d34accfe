// Runs that overlap, as iterations do in a software pipeline.
//
// A run keeps its state in the graph: the nodes are what is queued, and the counts lie in the plan. So a
// graph whose runs overlap has a replica for each that may be under way, and takes them in turn.
//
// The conflict tracker is shown two runs in a row. What it finds between them, and an edge from each node to
// itself, are the cross edges. They count among a node's predecessors like any others, so a replica has no
// roots. They only order, and reach no further than the next run, since each node follows itself.
//
// A run starts once the one before has begun, and finishes after it. So to other jobs, which see only whole
// runs, the last one stands for them all.
#pragma once

#include "flow/graph/replica.hpp"

namespace weft::detail {

inline constexpr unsigned most_overlapping_runs = 64;

/// For a graph that has just been compiled, and has nodes and no problem.
void make_replicas(Graph& graph, const Conflicts& of_two_runs);

void destroy_replicas(Graph& graph);

}  // namespace weft::detail
