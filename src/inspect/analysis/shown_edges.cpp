#include "inspect/analysis/shown_edges.hpp"

#include <unordered_map>

namespace weft::detail::profiling {
namespace {

class Bypass {
 public:
  Bypass(const std::vector<Edge>& causes, const std::vector<Unit>& units) : units_(&units) {
    for (const Edge& cause : causes) {
      if (cause.delay != 0 || !is_junction(cause.to)) continue;
      const Edge in = from_a_run(cause);
      if (Junction& junction = junctions_[cause.to]; in.at > junction.last_in.at) junction.last_in = in;
    }
    for (std::size_t index = causes.size(); index-- > 0;) {
      if (!is_junction(causes[index].from)) continue;
      const Edge out = to_a_run(causes[index]);
      junctions_[causes[index].from].first_out = out;
      junctions_[causes[index].from].stands_for = &causes[index];
    }
  }

  /// Whether the edges into its junction are shown in its place.
  bool is_replaced(const Edge& edge) {
    return is_junction(edge.from) && junctions_[edge.from].stands_for == &edge;
  }

  Edge from_a_run(Edge edge) {
    if (!is_junction(edge.from)) return edge;
    const Edge& in = junctions_[edge.from].last_in;
    return {in.from, edge.to, edge.resource, in.at, edge.until};
  }

  Edge to_a_run(Edge edge) {
    if (!is_junction(edge.to)) return edge;
    const Edge& out = junctions_[edge.to].first_out;
    return {edge.from, out.to, out.resource, edge.at, out.until};
  }

 private:
  struct Junction {
    Edge last_in;
    Edge first_out;
    const Edge* stands_for = nullptr;  // What `first_out` was made from.
  };

  [[nodiscard]] bool is_junction(UnitId unit) const { return unit != none && (*units_)[unit].junction; }

  const std::vector<Unit>* units_;
  std::unordered_map<UnitId, Junction> junctions_;
};

}  // namespace

std::vector<Edge> edges_to_show(const std::vector<Edge>& causes, const std::vector<Unit>& units) {
  Bypass bypass(causes, units);
  std::vector<Edge> edges;
  for (const Edge& cause : causes) {
    if (cause.delay != 0 || bypass.is_replaced(cause)) continue;
    const Edge edge = bypass.to_a_run(bypass.from_a_run(cause));
    if (edge.from != none && edge.to != none && edge.from != edge.to) edges.push_back(edge);
  }
  return edges;
}

}  // namespace weft::detail::profiling
