#include "parallel/offer.hpp"

#include "scheduler/flag.hpp"
#include "scheduler/memory.hpp"
#include "scheduler/take_back.hpp"
#include "scheduler/wait.hpp"

namespace weft::detail {

/// Whoever sets `claimed` first runs the call. If that is the caller, the thread that comes upon the ticket
/// frees it; otherwise the caller does.
struct Offer::Ticket : Work {
  Offer* offer;
  Atomic<bool> claimed{false};
};

Work* Offer::run_ticket(Work& work, Fiber& helper, Priority) {
  auto& ticket = static_cast<Ticket&>(work);
  if (ticket.claimed.exchange(true)) {
    destroy_in(*helper.thread->slot, ticket);
    return nullptr;
  }
  Offer& offer = *ticket.offer;
  {
    const OnBehalfOf stand_in(offer.caller_, helper);
    offer.call_(helper);
  }
  flag::raise(offer.finished_);
  return nullptr;
}

bool Offer::make(Slot& own) {
  if (!admit(fiber_, own)) return false;
  ticket_ = &make_in<Ticket>(own, Work{run_ticket}, this);
  ticket_->group = ticket_;
  push_job(own, *ticket_, band_);
  return true;
}

bool Offer::withdraw() {
  Slot& own = *fiber_.thread->slot;
  if (take_own_member(own, band_, ticket_) == nullptr) return !ticket_->claimed.exchange(true);
  destroy_in(own, *ticket_);
  enter_as_ended(fiber_, own);
  return true;
}

void Offer::wait(const char* name) {
  if (finished_.value() == 0) {
    detail::wait(fiber_, {WaitReason::Kind::loop, &finished_, name},
                 [this](Waiter& waiter) { return flag::enlist(finished_, waiter); });
  }
  destroy_pooled(*ticket_);
}

bool run_elsewhere(Fiber& caller, Priority band, const char* name, FunctionRef<void(Fiber&)> call) {
  Offer offer(caller, band, call);
  if (!offer.make(Lease(caller).slot_or_abort("run a loop or join"))) return false;
  offer.wait(name);
  return true;
}

}  // namespace weft::detail
