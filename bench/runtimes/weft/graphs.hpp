// Task graphs, from explicit edges or from declared data.
#pragma once

#include <map>
#include <string>
#include <vector>
#include <weft/weft.hpp>

#include "harness/runtime.hpp"

struct WeftGraphs {
  class Graph {
   public:
    Graph(const bench::Dag& dag, auto body) {
      std::vector<weft::Node> nodes(dag.size());
      for (unsigned i = 0; i < dag.size(); ++i) {
        nodes[i] = graph_.add([body, i] { body(i); });
        for (const unsigned before : dag.predecessors[i]) nodes[i].after(nodes[before]);
      }
    }

    Graph(const bench::Recording& recording, auto body) {
      for (unsigned i = 0; i < recording.dag.size(); ++i) {
        weft::Node node = graph_.add([body, i] { body(i); });
        for (const unsigned id : recording.reads[i]) node.reads(file(id));
        for (const unsigned id : recording.writes[i]) node.writes(file(id));
      }
    }

    void run() { graph_.run(); }

   private:
    weft::Resource& file(unsigned id) { return files_.try_emplace(id, std::to_string(id)).first->second; }

    std::map<unsigned, weft::Resource> files_;
    weft::TaskGraph graph_;
  };

  Graph make_graph(const bench::Dag& dag, auto body) { return Graph(dag, body); }
  Graph derive_graph(const bench::Recording& recording, auto body) { return Graph(recording, body); }
};
