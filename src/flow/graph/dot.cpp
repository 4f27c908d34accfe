#include <set>
#include <string>
#include <string_view>
#include <utility>

#include "base/report.hpp"
#include "flow/data/resource_state.hpp"
#include "flow/graph/subgraph.hpp"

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

/// A sub-graph is a cluster. Its node is a point inside that, and edges to it stop at the border.
class DotWriter {
 public:
  std::string write(const Graph& graph) && {
    text_ = graph.subgraphs.empty() ? "digraph weft {\n" : "digraph weft {\n  compound=true;\n";
    text_ += "  node [shape=box];\n";
    write_body(graph, "n", "  ");
    return std::move(text_) + "}\n";
  }

 private:
  // Null where nothing is to be drawn inside, as for a graph that contains itself.
  static const Graph* inner_graph(const Graph& graph, NodeIndex index) {
    const NodeRecord& node = *graph.nodes[index];
    return node.type->is_subgraph && !graph.plan.is_provisional
               ? static_cast<const SubgraphNode&>(node).subgraph
               : nullptr;
  }

  void write_node(const Graph& graph, NodeIndex index, const std::string& id, const std::string& indent) {
    const std::string label = "label=" + dot_string(graph.label_of(index));
    const Graph* const inner = inner_graph(graph, index);
    if (inner == nullptr) {
      const bool is_join = index >= graph.nodes.size() - graph.plan.join_count;
      text_ += join_text({indent, id, " [", is_join ? "shape=point" : label, "];\n"});
      return;
    }
    text_ += join_text({indent, "subgraph cluster_", id, " {\n", indent, "  ", label, ";\n", indent, "  ", id,
                        " [shape=point, style=invis];\n"});
    write_body(*inner, id + "_", indent + "  ");
    text_ += indent + "}\n";
  }

  void write_body(const Graph& graph, const std::string& prefix, const std::string& indent) {
    const auto id_of = [&](NodeIndex index) { return prefix + std::to_string(index); };
    for (const NodeRecord* const node : graph.nodes)
      write_node(graph, node->index, id_of(node->index), indent);
    std::set<std::pair<NodeIndex, NodeIndex>> drawn;
    const auto draw = [&](const GraphEdge& edge, std::string attributes) {
      if (!drawn.emplace(edge.from, edge.to).second) return;
      for (const auto& [end, index] : {std::pair("ltail", edge.from), std::pair("lhead", edge.to)}) {
        if (inner_graph(graph, index) != nullptr)
          attributes += join_text({attributes.empty() ? "" : ", ", end, "=cluster_", id_of(index)});
      }
      text_ += join_text({indent, id_of(edge.from), " -> ", id_of(edge.to),
                          attributes.empty() ? "" : " [" + attributes + "]", ";\n"});
    };
    for (const GraphEdge& edge : graph.edges) draw(edge, "");
    for (const DerivedEdge& edge : graph.plan.derived_edges)
      draw(edge, "style=dashed, label=" + dot_string(graph.declarations->uses[edge.use].resource->name));
  }

  std::string text_;
};

}  // namespace

std::string to_dot(const Graph& graph) { return DotWriter().write(graph); }

}  // namespace weft::detail
