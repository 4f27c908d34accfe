// Offering one call to other threads, in a way that the caller can withdraw.
#pragma once

#include "base/function_ref.hpp"
#include "parallel/caller.hpp"

namespace weft::detail {

/// Belongs to the caller. The queue gets a separate ticket, because a withdrawn one may lie there,
/// beneath newer work, long after the caller has gone.
class Offer {
 public:
  Offer(Fiber& caller, Priority band, FunctionRef<void(Fiber&)> call)
      : Offer(caller, Caller(caller), band, call) {}

  /// For a call that was due earlier, when the fiber was `then`.
  Offer(Fiber& caller, const Caller& then, Priority band, FunctionRef<void(Fiber&)> call)
      : fiber_(caller), caller_(then), band_(band), call_(call) {}

  /// False if shutdown refuses it.
  [[nodiscard]] bool make(Slot& own);

  /// Under a lease. True if nobody has taken it, or ever will; otherwise wait().
  [[nodiscard]] bool withdraw();

  void wait(const char* name = nullptr);

 private:
  struct Ticket;
  static Work* run_ticket(Work& work, Fiber& helper, Priority band);

  Fiber& fiber_;
  const Caller caller_;
  const Priority band_;
  const FunctionRef<void(Fiber&)> call_;
  Ticket* ticket_ = nullptr;
  WaitQueue finished_;
};

/// For a caller that may not run `call` itself: has another thread do so, and waits. False if shutdown
/// refuses.
[[nodiscard]] bool run_elsewhere(Fiber& caller, Priority band, const char* name,
                                 FunctionRef<void(Fiber&)> call);

}  // namespace weft::detail
