#include "inspect/replay/submissions.hpp"

#include <algorithm>
#include <numeric>

namespace weft::detail::profiling {

Index Submissions::add(Word id, const Submission& submission) {
  all_.push_back(submission);
  return latest_[id] = static_cast<Index>(all_.size() - 1);
}

Index Submissions::find(Word id) const {
  const auto found = latest_.find(id);
  return found != latest_.end() ? found->second : none;
}

void Submissions::add_dependency(Word earlier, Word later, NameId resource) {
  const Dependency dependency{find(earlier), find(later), resource};
  if (dependency.earlier != none && dependency.later != none) dependencies_.push_back(dependency);
}

void Submissions::write_edges(Recording& recording) const {
  std::vector<UnitId> ends(recording.units.size());  // By unit: the one that its dependents follow.
  std::iota(ends.begin(), ends.end(), UnitId{0});
  add_graph_ends(recording, ends);

  for (const Dependency& dependency : dependencies_) {
    const Submission& earlier = all_[dependency.earlier];
    const Submission& later = all_[dependency.later];
    if (earlier.last_span == none || later.unit == none) continue;
    recording.edges.push_back({ends[earlier.unit], later.unit, dependency.resource});
    // A graph does not report when a node becomes ready.
    Unit& unit = recording.units[later.unit];
    if (unit.kind == Kind::graph_node)
      unit.ready = std::max(unit.ready, recording.spans[earlier.last_span].end);
  }
  for (const Submission& submission : all_) {
    if (submission.releaser == none || submission.unit == none) continue;
    recording.edges.push_back({submission.releaser, submission.unit, unnamed, submission.ready});
  }
}

// The unit of a graph's run only releases the first nodes. If other work had to wait for the run, an empty
// span stands for its end, after all of its nodes.
void Submissions::add_graph_ends(Recording& recording, std::vector<UnitId>& ends) const {
  const auto is_ended_node = [&](const Submission& node) {
    return node.last_span != none && node.parent != none &&
           recording.units[node.unit].kind == Kind::graph_node;
  };
  std::unordered_map<UnitId, Span> last_nodes;  // By run.
  for (const Submission& node : all_) {
    if (!is_ended_node(node)) continue;
    Span& last = last_nodes[node.parent];
    if (recording.spans[node.last_span].end >= last.end) last = recording.spans[node.last_span];
  }

  std::vector<bool> has_dependents(all_.size());
  for (const Dependency& dependency : dependencies_) {
    has_dependents[dependency.earlier] = true;
    const UnitId run = all_[dependency.earlier].unit;
    const auto last = last_nodes.find(run);
    if (last == last_nodes.end() || ends[run] != run) continue;
    const Nanos time = last->second.end;
    if (all_[dependency.later].submitted >= time) continue;
    ends[run] = static_cast<UnitId>(recording.units.size());
    recording.units.push_back(
        {.name = recording.units[run].name, .background = recording.units[run].background});
    recording.spans.push_back({ends[run], last->second.slot, time, time});
  }

  for (Index index = 0; index < all_.size(); ++index) {
    const Submission& node = all_[index];
    if (has_dependents[index] || !is_ended_node(node) || ends[node.parent] == node.parent) continue;
    recording.edges.push_back({node.unit, ends[node.parent]});
  }
}

}  // namespace weft::detail::profiling
