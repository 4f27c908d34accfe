// What writers that did not end well have left behind on one resource.
//
// Edges that come from declared data only order jobs. Outcomes travel through these marks instead, which each
// job consults as it starts. So a writer's failure reaches every later user, even one that is ordered only
// through a reader or a clean-up job, and a reader's failure reaches nobody.
#pragma once

#include <cstdint>

#include "flow/interval_map.hpp"
#include "scheduler/job.hpp"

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
  void mark(Interval interval, const Spoil& spoil) {
    update(interval, [&](Spoil& old) {
      if (old.verdict.outcome == Outcome::done || old.resets != spoil.resets || spoil.is_worse_than(old))
        old = spoil;
    });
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
