// Telling when all work has ended. The slots' counters are summed only while somebody waits for that, and
// only by a thread that runs out of work when the workers already have.
#pragma once

#include <cstdint>

#include "scheduler/registry/enter_guard.hpp"
#include "scheduler/registry/registry.hpp"

namespace weft::detail {

/// They never show less unfinished work than there was at some one moment.
struct Totals {
  std::uint64_t under_way = 0;
  std::uint64_t held = 0;
  std::uint64_t progress = 0;  // Grows whenever either of those falls.

  bool is_quiet() const { return under_way == 0 && held == 0; }
};

Totals read_totals(const Registry& registry);

/// For a thread that has ended work, and may not be about to run more. If nothing is under way, it wakes
/// those `quiet_waiters` whose tag is not the present progress.
void note_quiet(Registry& registry);

/// Whether the code on this fiber is itself unfinished work, which shutdown waits for.
inline bool is_counted(const Fiber& fiber) { return fiber.pooled || fiber.current->job != nullptr; }

/// Counts one piece of work for as long as it lives, and so keeps the scheduler alive. Work is counted by the
/// queues from spawn() until it has run; this is for the times before and between. Let it end only after the
/// work has entered its next stage, so that the work is never missing from both.
template <Stage Which>
class Unfinished {
 public:
  WEFT_ALWAYS_INLINE explicit Unfinished(Fiber& self) : self_(&self) {
    EnterGuard(self).slot().counters.enter(Which);
  }
  /// For a caller that has a guard.
  WEFT_ALWAYS_INLINE Unfinished(Fiber& self, Slot& own) : self_(&self) { own.counters.enter(Which); }
  Unfinished(const Unfinished&) = delete;
  Unfinished& operator=(const Unfinished&) = delete;
  WEFT_ALWAYS_INLINE ~Unfinished() {
    if (self_ == nullptr) return;
    const EnterGuard guard(*self_);
    if (!guard) return;  // In a forked child.
    guard.slot().counters.leave(Which);
    if (!self_->pooled) note_quiet(guard.slot().registry);
  }

  /// Leaves the count with work that another thread may take on, and takes it up there.
  void disown() { self_ = nullptr; }
  [[nodiscard]] static Unfinished adopt(Fiber& self) { return Unfinished(&self); }

  /// Whether the work may go ahead, given that shutdown refuses it from `phase` on. Being counted first, it
  /// is either refused or waited for.
  WEFT_ALWAYS_INLINE bool is_accepted(Phase phase = Phase::closed) const {
    if (is_counted(*self_)) return true;
    platform::light_fence();  // Pairs with the heavy one in advance_to().
    return EnterGuard(*self_).slot().registry.phase < phase;
  }

 private:
  explicit Unfinished(Fiber* self) : self_(self) {}

  Fiber* self_;
};

}  // namespace weft::detail
