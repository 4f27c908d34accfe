// The lists of what jobs and nodes have said that they read and write.
#pragma once

#include <cstdint>
#include <span>

#include "weft/detail/access.hpp"
#include "weft/detail/pool_vector.hpp"
#include "weft/job_options.hpp"

namespace weft::detail {

struct RegionAccess {
  static ResourceState* resource_of(const Region& region) { return region.resource_; }
  static Interval interval_of(const Region& region) { return region.interval_; }
};

/// One declaration.
struct Use {
  Ref<ResourceState> resource;
  Interval interval;
  std::uint32_t node : 31 = 0;  // In a graph.
  std::uint32_t writes : 1 = 0;
  std::uint32_t resets = 0;  // Of the resource, when the job was scheduled.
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
  bool allows(std::uint32_t node, const ResourceState& resource, Interval interval, bool writes) const;

  PoolVector<Use> uses;
  Access lender;  // What the nodes of a graph may use besides, during one run.
};

}  // namespace weft::detail
