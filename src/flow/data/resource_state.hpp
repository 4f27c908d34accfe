// The identity of a Resource, and the scheduled jobs that have declared it.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/spin_lock.hpp"
#include "flow/data/access_set.hpp"
#include "flow/data/conflict_tracker.hpp"
#include "flow/data/spoiled_ranges.hpp"

namespace weft::detail {

/// How many resources have marks. While none has, a job that starts need not look at its own.
alignas(platform::false_sharing_range) inline constinit Atomic<std::size_t> marked_resources{0};

struct ResourceState : Counted {
  explicit ResourceState(std::string_view text);
  ResourceState(const ResourceState&) = delete;
  ResourceState& operator=(const ResourceState&) = delete;
  ~ResourceState();

  /// Under the lock, after a change to `spoiled`.
  void update_has_marks() {
    const bool has_any = !spoiled.empty();
    if (has_marks.exchange(has_any) != has_any) has_any ? ++marked_resources : --marked_resources;
  }

  const std::string name;
  const std::uint32_t number;
  Atomic<bool> has_marks{false};
  Atomic<bool> has_users{false};  // Which may all have finished.
  Atomic<unsigned> access_warnings{0};

  // Running jobs read the above, and submitters write the rest.
  alignas(platform::cache_line) SpinLock lock;
  ConflictTracker<Ref<AccessSet>> users;
  SpoiledRanges spoiled;
  ResourceState* previous = nullptr;  // In the list of all, which has its own lock.
  ResourceState* next = nullptr;
};

/// Has every resource forget the users that have finished. It learns of those only when it is next used, and
/// until then keeps their memory, and with it the scheduler's pools.
void forget_finished_users();

/// For a simulation that is abandoned. Its jobs will never finish.
void forget_all_users();

}  // namespace weft::detail
