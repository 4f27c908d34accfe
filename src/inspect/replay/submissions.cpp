#include "inspect/replay/submissions.hpp"

#include <utility>

namespace weft::detail::profiling {

Index Submissions::add(Word id, Point origin) {
  all_.push_back({.origin = origin});
  return latest_[id] = static_cast<Index>(all_.size() - 1);
}

Index Submissions::add_stand_in(Point end) {
  all_.push_back({.origin = {}, .end = end});
  return static_cast<Index>(all_.size() - 1);
}

Index Submissions::find(Word id) const {
  const auto found = latest_.find(id);
  return found != latest_.end() ? found->second : none;
}

void Submissions::add_dependency(Index earlier, Index later, Conflict conflict) {
  if (earlier == none || later == none || earlier == later) return;
  const UnitId poller = all_[earlier].poller;
  if (poller != none && poller == all_[later].origin.unit) return;
  std::vector<Submission::Dependency>& dependencies = all_[later].dependencies;
  if (dependencies.empty() || dependencies.back().earlier != earlier)
    dependencies.push_back({earlier, conflict});
}

void Submissions::add_node(Index run, Index node) {
  all_[node].run = run;
  if (run != none) all_[run].nodes.push_back(node);
}

Nanos Submissions::start(Index index, Point start) {
  Nanos last_cause = unknown_time;
  for (const auto& [earlier, conflict] : std::exchange(all_[index].dependencies, {})) {
    if (earlier == all_[index].overlapped) continue;
    const Point cause = end_of(earlier);
    edges_->add(cause, start, conflict);
    if (cause) last_cause = std::max(last_cause, cause.time);
    if (all_[earlier].run == all_[index].run) all_[earlier].is_last = false;
  }
  if (all_[index].overlapped != none) edges_->add(all_[all_[index].overlapped].start, start);
  if (all_[index].unit == none) all_[index].start = {start.unit, start.time + 1};
  all_[index].unit = start.unit;
  all_[index].end = {};
  return last_cause;
}

// Work that never ran may stand for a long chain of the same, so this does not recurse.
Point Submissions::end_of(Index index) {
  const auto is_settled = [&](const Submission& work) {
    return work.nodes.empty() && (work.end || work.unit != none);
  };
  if (is_settled(all_[index])) return all_[index].end;
  std::unordered_map<Index, bool> is_open;
  for (std::vector<Index> stack{index}; !stack.empty();) {
    const Index next = stack.back();
    const auto [entry, is_new] = is_open.try_emplace(next, true);
    if (!is_new || is_settled(all_[next])) {
      stack.pop_back();
      if (std::exchange(entry->second, false) && !is_settled(all_[next])) settle(next);
      continue;
    }
    const auto visit = [&](Index cause) {
      if (!is_settled(all_[cause]) && !is_open.contains(cause)) stack.push_back(cause);
    };
    for (const Submission::Dependency& dependency : all_[next].dependencies) visit(dependency.earlier);
    for (const Index node : all_[next].nodes) visit(node);
  }
  return all_[index].end;
}

// A graph's run ends with its last nodes. What never ran ends as soon as it could have started.
void Submissions::settle(Index index) {
  Submission& work = all_[index];
  std::vector<Point> causes;
  const auto follow = [&](Point cause) {
    if (cause) causes.push_back(cause);
  };
  for (const Index node : std::exchange(work.nodes, {})) {
    if (all_[node].is_last) follow(all_[node].end);
  }
  if (causes.empty()) follow(work.unit != none ? work.end : work.origin);
  for (const Submission::Dependency& dependency : work.dependencies) follow(all_[dependency.earlier].end);
  work.end = edges_->join(causes);
}

}  // namespace weft::detail::profiling
