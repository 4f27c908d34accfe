#include "inspect/submissions.hpp"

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

void Submissions::write_edges(Recording& recording) {
  // What has no code to run still passes a dependency on, so it gets an empty span.
  for (const Dependency& dependency : dependencies_) {
    Submission& link = all_[dependency.earlier];
    if (link.unit != none || link.ready == unknown_time || all_[dependency.later].ready == unknown_time)
      continue;
    link.unit = static_cast<UnitId>(recording.units.size());
    recording.units.push_back({.name = recording.names.intern("(combined or skipped)"),
                               .parent = link.parent,
                               .submitted = link.submitted,
                               .ready = link.ready});
    recording.spans.push_back({link.unit, link.ready_slot, link.ready, link.ready});
  }
  for (const Dependency& dependency : dependencies_) {
    recording.edges.push_back(
        {all_[dependency.earlier].unit, all_[dependency.later].unit, dependency.resource});
  }
}

}  // namespace weft::detail::profiling
