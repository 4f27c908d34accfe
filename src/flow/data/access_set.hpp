// A scheduled job's declarations, as its resources remember them.
#pragma once

#include <cstdint>
#include <mutex>

#include "base/spin_lock.hpp"
#include "flow/data/declarations.hpp"
#include "weft/detail/completion.hpp"

namespace weft::detail {

/// Tells what was scheduled before a failure, a cancel or a reset from what was scheduled after. Only such
/// events advance it, so while all goes well it is only read.
using Epoch = std::uint64_t;
inline constexpr Epoch for_good = ~Epoch{0};
alignas(platform::false_sharing_range) inline constinit Atomic<Epoch> current_epoch{1};

/// Resources remember these and not the job, so that a job's callable, value and failure are not kept alive
/// by the data that it once used. A job that ends well writes only the first cache line, and no resource.
struct alignas(platform::cache_line) AccessSet : Declarations {
  static constexpr std::uint8_t finished_bit = 1;
  /// A resource has acted on whether it is finished. Until then, a graph's next run may take it over.
  static constexpr std::uint8_t observed_bit = 2;

  AccessSet() : Declarations(destroy_pooled_as<AccessSet, Counted>) { holder = this; }

  bool is_finished() const { return (state & finished_bit) != 0; }

  /// The same, for a resource: once it is true it stays so. Always an update, because whoever asks goes on to
  /// write to this cache line, and a load would fetch it once more.
  bool is_over() { return (state.fetch_or(observed_bit) & finished_bit) != 0; }

  Ref<Completion> unfinished_job() {
    const std::lock_guard guard(lock);
    return Ref<Completion>::share(job);
  }

  SpinLock lock;  // Guards `job` and `last_follower`.
  Atomic<std::uint8_t> state{observed_bit};
  bool met_spoiled_data = false;
  Completion* job = nullptr;  // Until it finishes.

  const AccessSet* last_follower = nullptr;  // So that each follower gets one edge.
  Name name = nullptr;                       // For a join, that of a job before it.
  Epoch epoch = 0;                           // When the job was scheduled.
  Atomic<Epoch> cancelled_at{0};
  std::uint64_t graph = 0;  // Its `id`, if the job is one of its runs.
  std::uint64_t turn = 0;   // Among those runs, a sub-graph's included.
  Access lender;            // What the run's nodes may use besides their own declarations.
};

/// Shows `visit(declarations, node)` all that code with this access may use, innermost first. Gives where the
/// chain ends.
template <std::invocable<const Declarations&, std::uint32_t> Visit>
Access for_each_lender(Access access, const Visit& visit) {
  while (const auto* const list = static_cast<const Declarations*>(access.declarations)) {
    if (list->holder == nullptr || list->holder->is_finished()) return {};  // A Scope has outlived its job.
    visit(*list, access.node);
    access = list->holder->lender.declarations != list ? list->holder->lender : Access();
  }
  return access;
}

}  // namespace weft::detail
