// The identity of a Resource, and the scheduled jobs that have declared it.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/spin_lock.hpp"
#include "flow/conflict_tracker.hpp"
#include "flow/declarations.hpp"
#include "flow/spoilage.hpp"
#include "weft/detail/completion.hpp"

namespace weft::detail {

/// Guards every Claim and ResourceState. A job declares all its resources in one step, or two jobs could each
/// come first on one of them. Jobs that declare nothing never take it.
inline constinit SpinLock claims_lock;

/// A scheduled job's declarations. Resources remember these and not the job, so that a job's callable, value
/// and failure are not kept alive by the data that it once used.
struct Claim : Declarations {
  Claim() : Declarations(destroy_pooled_as<Claim, Counted>) {}

  bool is_over() const { return job == nullptr; }

  Completion* job = nullptr;    // Until it finishes.
  const void* graph = nullptr;  // If the job is one of its runs.
  Ref<Declarations> footprint;  // The graph's. It is added to `uses` when the claim is listed.
  bool came_alone = false;      // No other claim was unfinished, and nothing was spoiled.
  Sequence sequence = 0;
  Sequence cancelled_at = 0;   // The horizon of its marks if it never starts; 0 for "when it is skipped".
  Sequence last_follower = 0;  // So that each follower gets one edge.
};

/// How many resources have marks. Under the lock.
inline constinit std::size_t marked_resources = 0;

struct ResourceState : Counted {
  explicit ResourceState(std::string_view text);

  const std::string name;
  const std::uint64_t number;
  ConflictTracker<Ref<Claim>> users;
  Spoilage spoilage;
  std::uint32_t resets = 0;
  bool has_lasting_marks = false;
  Atomic<std::size_t> unfinished_uses{0};
  Atomic<bool> has_marks{false};
  Atomic<unsigned> access_warnings{0};

  /// Under the lock, once nothing unfinished has declared it. Returns the marks, to be destroyed outside the
  /// lock: that may report a lost failure.
  [[nodiscard]] Spoilage forget_the_past();
};

}  // namespace weft::detail
