// What a job waits for, what data it uses, and where it runs.
#pragma once

#include <concepts>
#include <cstddef>
#include <initializer_list>
#include <optional>
#include <source_location>
#include <type_traits>

#include "weft/detail/pool_vector.hpp"
#include "weft/group.hpp"
#include "weft/handle.hpp"
#include "weft/name.hpp"
#include "weft/priority.hpp"
#include "weft/resource.hpp"
#include "weft/thread_queue.hpp"

namespace weft {

/// A list of regions, made from one resource or region, several in braces, or a range of them.
class Regions {
 public:
  Regions() = default;
  Regions(Region region) : regions_{region} {}
  Regions(const Resource& resource) : regions_{Region(resource)} {}
  Regions(std::initializer_list<Region> regions) : regions_(regions) {}

  template <class Items>
    requires(!std::same_as<std::remove_cvref_t<Items>, Regions>) && detail::RegionRange<Items>
  Regions(Items&& items) {
    for (auto&& item : items) push_back(item);
  }

  void push_back(Region region) { detail::push_to_short_list(regions_, region); }

  auto begin() const { return regions_.begin(); }
  auto end() const { return regions_.end(); }
  [[nodiscard]] std::size_t size() const { return regions_.size(); }
  [[nodiscard]] bool empty() const { return regions_.empty(); }

 private:
  detail::PoolVector<Region> regions_;
};

/// A list of dependencies, made from one handle or future, several in braces, or a range of them.
class After {
  struct Item {
    template <detail::Dependency T>
    Item(const T& dependency) : handle(detail::handle_of(dependency)) {}

    JobHandle handle;
  };

 public:
  After() = default;

  template <detail::Dependency T>
  After(const T& dependency) {
    push_back(dependency);
  }

  After(std::initializer_list<Item> items) {
    handles_.reserve(items.size());
    for (const Item& item : items) push_back(item.handle);
  }

  template <class Items>
    requires(!std::same_as<std::remove_cvref_t<Items>, After>) && detail::DependencyRange<Items>
  After(Items&& items) {
    for (auto&& item : items) push_back(item);
  }

  template <detail::Dependency T = JobHandle>
  void push_back(const T& dependency) {
    detail::push_to_short_list<JobHandle>(handles_, detail::handle_of(dependency));
  }

  auto begin() const { return handles_.begin(); }
  auto end() const { return handles_.end(); }
  [[nodiscard]] std::size_t size() const { return handles_.size(); }
  [[nodiscard]] bool empty() const { return handles_.empty(); }

 private:
  detail::PoolVector<JobHandle> handles_;
};

/// The settings of a job.
struct JobOptions {
  /// For diagnostics and profiles: a literal, which is borrowed, or a `std::string`, which is copied.
  Name name = std::source_location::current();
  /// Unset: that of whoever schedules it.
  std::optional<Priority> priority = {};
  /// It starts when these have finished. If one failed or was cancelled, it is skipped and ends likewise.
  After after = {};
  /// It starts after the earlier writers of these, and is skipped if one left them spoiled.
  Regions reads = {};
  /// The same, and also after their earlier readers. A writer may read too.
  Regions writes = {};
  /// If set, it runs on that queue's thread.
  ThreadQueue* thread = nullptr;
  /// As `LoopOptions::grain`, for `schedule_parallel`.
  std::size_t grain = 0;
  /// It runs whatever its predecessors' outcome, and has its own: for clean-up.
  bool always = false;
  /// The group that it is a member of, or `no_group`. Unset: that of whoever schedules it.
  std::optional<Group*> group = {};
};

}  // namespace weft
