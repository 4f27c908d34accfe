#include <set>
#include <string>
#include <string_view>
#include <utility>

#include "flow/data/resource_state.hpp"
#include "flow/graph/graph.hpp"

namespace weft::detail {
namespace {

// In a label, Graphviz reads backslash escapes and HTML entities.
std::string dot_string(std::string_view text) {
  std::string quoted = "\"";
  for (const char letter : text) {
    if (letter == '"' || letter == '\\') {
      quoted += {'\\', letter};
    } else if (letter == '\n') {
      quoted += "\\n";
    } else if (letter == '&') {
      quoted += "&amp;";
    } else {
      quoted += static_cast<unsigned char>(letter) < ' ' ? ' ' : letter;
    }
  }
  return quoted + '"';
}

}  // namespace

std::string to_dot(const Graph& graph) {
  std::string text = "digraph weft {\n  node [shape=box];\n";
  for (const NodeRecord* const node : graph.nodes) {
    const bool is_join = node->index >= graph.nodes.size() - graph.plan.join_count;
    text += "  n" + std::to_string(node->index) +
            (is_join ? " [shape=point" : " [label=" + dot_string(graph.label_of(node->index))) + "];\n";
  }
  std::set<std::pair<NodeIndex, NodeIndex>> drawn;
  const auto draw = [&](const GraphEdge& edge, const std::string& attributes) {
    if (!drawn.emplace(edge.from, edge.to).second) return;
    text += "  n" + std::to_string(edge.from) + " -> n" + std::to_string(edge.to) + attributes + ";\n";
  };
  for (const GraphEdge& edge : graph.edges) draw(edge, "");
  for (const DerivedEdge& edge : graph.plan.derived_edges) {
    draw(edge,
         " [style=dashed, label=" + dot_string(graph.declarations->uses[edge.use].resource->name) + "]");
  }
  return text + "}\n";
}

}  // namespace weft::detail
