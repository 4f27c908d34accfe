// The lists of what jobs and nodes have said that they read and write.
#pragma once

#include <cstdint>
#include <span>

#include "weft/detail/access.hpp"
#include "weft/detail/pool_vector.hpp"
#include "weft/job_options.hpp"

namespace weft::detail {

struct AccessSet;

struct RegionAccess {
  static ResourceState* resource_of(const Region& region) { return region.resource_; }
  static std::uint32_t number_of(const Region& region) { return region.number_; }
  static Interval interval_of(const Region& region) { return region.interval_; }
};

/// One declaration. It does not keep the resource alive: a Resource waits for its jobs, and a graph has
/// references of its own.
struct Use {
  ResourceState* resource = nullptr;
  Interval interval;
  std::uint32_t number = 0;     // The resource's.
  std::uint32_t node : 31 = 0;  // In a graph.
  std::uint32_t writes : 1 = 0;
};

/// What an Access points to.
struct Declarations : Counted {
  explicit Declarations(Destroy destroy = destroy_pooled_as<Declarations, Counted>) : Counted(destroy) {}

  /// Empty regions are left out.
  void add(const Region& region, bool writes, std::uint32_t node = 0);
  void add(const JobOptions& options);

  /// Sorts the uses, and joins those of one node and kind that touch. The rest needs this to have been done.
  void normalize();

  std::span<const Use> uses_of(std::uint32_t node) const;

  /// Whether the node's own declarations allow the use.
  bool allows(std::uint32_t node, Use wanted) const;

  /// Leaves only what the declarations of `node` in `other` do not allow. Gives one of the resources that
  /// it has taken something from, or null.
  const ResourceState* subtract(const Declarations& other, std::uint32_t node);

  PoolVector<Use> uses;
  AccessSet* holder =
      nullptr;  // What has entered them with their resources: for a graph's, the run under way.
};

}  // namespace weft::detail
