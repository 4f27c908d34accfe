// What a loop and a join have in common.
//
// Both look like plain calls, and so behave like them. The caller offers forks, and takes back those that
// nobody has stolen. Then it stays on its thread until its helpers are done, and meanwhile runs only work
// that is nested in the call (leapfrogging). It parks only once a body has waited.
#pragma once

#include <cstdint>

#include "scheduler/hooks/observer.hpp"
#include "scheduler/registry/quiescence.hpp"
#include "scheduler/wait/latch.hpp"
#include "scheduler/wait/take_back.hpp"

namespace weft::detail {

/// The level of the forks that this fiber offers. A ThreadQueue's job may have background priority without
/// being under the background rules, and its thread must be able to run its own pieces.
WEFT_ALWAYS_INLINE Level level_for_forks(const Fiber& caller) {
  const JobContext& context = *caller.current.get();
  if (context.priority != Priority::background) [[likely]] {
    return make_level(context.urgency(), false);
  }
  return raised(is_for_workers(caller.level) ? Level::background : Level::low, context.urgency());
}

/// One call, on its caller's stack. All of it needs an EnterGuard.
class ForkJoin : public Latch {
 public:
  WEFT_ALWAYS_INLINE ForkJoin(const Fiber& caller, Level level)
      : Latch(caller),
        job_(caller.current->job),
        priority_(caller.current->priority),
        level_(level),
        depth_(caller.forks + caller.forks_outside) {}

  Level level() const { return level_; }

  /// `bits` are for the Bloom filter, besides those of the calls further out.
  WEFT_ALWAYS_INLINE void offer(Slot& own, Work& fork, std::uint64_t bits = 0) {
    const Level level = level_;
    LocalQueue& queue = own.queue(level);
    bits |= lineage;
    if ((queue.fork_lineage & bits) != bits) [[unlikely]] {
      show_lineage(queue, bits);
    }
    if (!push(own, queue.forks, fork, level)) return;
    queue.forks.hints().depth = depth_;
    if (own.registry.blocked_callers != 0) [[unlikely]] {
      wake_blocked_callers(own.registry, bits == lineage && outer != nullptr ? *outer : *this);
    }
  }

  /// Offers a fork in the queue of a worker that is searching, where that finds it at once. After the last,
  /// call announce_posts().
  void post(Slot& worker, Work& fork);
  void announce_posts(Slot& own);

  /// The thread's newest fork, if that is this call's.
  WEFT_ALWAYS_INLINE Work* take_back(Slot& own) {
    Work* const fork = own.queue(level_).forks.pop(this);
    if (fork == nullptr || fork->group == this) [[likely]] {
      return fork;
    }
    put_back(own, *fork);
    return nullptr;
  }

  /// For the caller: returns once the latch is `done`. `origin` is the slot on which it made its first offer.
  void wait_for_helpers(Fiber& caller, const Slot* origin, const char* name);

  /// Makes a helper's fiber stand in for the caller, in the `run` of a fork.
  class Helping {
   public:
    Helping(Fiber& helper, ForkJoin& call);
    Helping(const Helping&) = delete;
    Helping& operator=(const Helping&) = delete;
    ~Helping();

   private:
    Fiber& helper_;
    Latch* const outer_;
    const unsigned forks_outside_;
    const EnteredJob entered_;
    const BorrowedFloatModes modes_;
  };

 private:
  static void show_lineage(LocalQueue& queue, std::uint64_t bits);
  void put_back(Slot& own, Work& fork);
  Found steal_nested(Fiber& caller, const Slot* origin);
  void block(Fiber& caller, const Slot* origin, const WaitReason& reason, Found& nested);

  Job* const job_;
  const Priority priority_;
  const Level level_;
  const unsigned depth_;
  const platform::FloatModes::Saved float_modes_;
};

/// Marks a loop or join as under way on a fiber.
class Forked {
 public:
  explicit Forked(Fiber& fiber) : fiber_(fiber) { ++fiber.forks; }
  Forked(const Forked&) = delete;
  Forked& operator=(const Forked&) = delete;
  ~Forked() { --fiber_.forks; }

 private:
  Fiber& fiber_;
};

/// What a call does, given a fiber and whether that may offer forks.
using ForkingCode = FunctionRef<void(Fiber& fiber, bool may_offer)>;

/// For a caller that is outside any job, or may not run work of this level. Calls `code` where it may run,
/// and keeps the scheduler alive meanwhile.
void call_from_outside(Fiber& self, Level level, const char* name, ForkingCode code);

/// Whether a call can do without that. On a thread's own stack, the call around it may be one that shutdown
/// has refused. Relaxed: only this thread writes it.
WEFT_ALWAYS_INLINE bool is_inside(const Fiber& self, Level level) {
  return self.thread->entered.load(std::memory_order_relaxed) &&
         (self.pooled || (self.forks > 1 && self.thread->slot->registry.phase == Phase::open)) &&
         (!is_for_workers(level) || is_for_workers(self.level));
}

}  // namespace weft::detail
