// What writers that did not end well have left behind on one resource.
//
// Edges that come from declared data only order jobs. Outcomes travel through these marks instead, which each
// job consults as it starts. So a writer's failure reaches every later user, even one that is ordered only
// through a reader or a clean-up job, and a reader's failure reaches nobody.
#pragma once

#include <cstdint>

#include "flow/interval_map.hpp"
#include "scheduler/job.hpp"
#include "weft/detail/pool_vector.hpp"

namespace weft::detail {

/// Numbers the jobs that declare data, in the order in which they were scheduled.
using Sequence = std::uint64_t;
inline constexpr Sequence for_good = ~Sequence{0};

struct Spoil {
  Verdict verdict;              // `done` if nothing is wrong.
  Sequence horizon = for_good;  // Jobs scheduled later than this are not affected.
  Sequence left_at = 0;         // The last job that had been scheduled when the writer ended.
  std::uint32_t resets = 0;     // How often the resource had been reset when the writer was scheduled.
  bool warned = false;
  const char* writer = nullptr;
  const void* graph = nullptr;  // If the writer was one of its runs; the next is not affected.

  bool is_worse_than(const Spoil& other) const {
    if (horizon != other.horizon) return horizon > other.horizon;
    return verdict.outcome == Outcome::failed && other.verdict.outcome != Outcome::failed;
  }
};

/// Writers of a region end in order, and not before its earlier readers, so one mark for each part is enough.
class Spoilage : public IntervalMap<Spoil> {
 public:
  /// The failures of the marks that it replaces go to `displaced`, to be dropped once no lock is held.
  void mark(Interval interval, Spoil spoil, PoolVector<FaultRef>& displaced) {
    const auto counts = [resets = spoil.resets](const Spoil& old) {
      return old.verdict.outcome != Outcome::done && old.resets == resets;
    };
    bool is_the_worst = true;
    for_each(interval, [&](const Spoil& old) {
      if (old.verdict.fault) displaced.push_back(old.verdict.fault);
      if (!counts(old)) return;
      if (old.is_worse_than(spoil)) {
        is_the_worst = false;
      } else if (!spoil.is_worse_than(old) && old.verdict.fault.get() == spoil.verdict.fault.get()) {
        spoil = old;  // This writer was only skipped, so the mark goes on naming the one that began it.
      }
    });
    if (is_the_worst) {
      assign(interval, spoil);  // Joins the segments, or a chain of writers would each pay for them all.
    } else {
      update(interval, [&](Spoil& old) {
        if (!counts(old) || spoil.is_worse_than(old)) old = spoil;
      });
    }
  }
};

/// Failure wins over cancellation, and the first failure over later ones, for which it then speaks.
inline void take_on(Verdict& own, const Verdict& other) {
  if (other.outcome == Outcome::done) return;
  if (own.outcome != Outcome::failed) {
    own = other;
  } else if (own.fault.get() != other.fault.get()) {
    mark_seen(other.fault.get());
  }
}

}  // namespace weft::detail
