// The jobs of a Scope that was made inside a StayOnThread.
//
// Its waiter blocks its thread, and every other thread may be blocked too, so it must be able to get at all
// of the scope's jobs, wherever the queues would have put them. They are kept here, and the queues get
// tickets.
#pragma once

#include <mutex>

#include "base/inbox.hpp"
#include "base/spin_lock.hpp"
#include "scheduler/memory.hpp"
#include "scheduler/submit.hpp"
#include "weft/detail/ref.hpp"

namespace weft::detail {

class Backlog : public Counted {
 public:
  Backlog() : Counted(destroy_pooled_as<Backlog, Counted>) {}

  /// The ticket that it queues stands for the job in the ledger.
  void push(Slot& own, Work& job, Priority band) {
    {
      const std::lock_guard lock(lock_);
      jobs_[band].push_front(job);
    }
    push_job(own, make_in<Ticket>(own, Work{run_ticket, nullptr, this}, Ref<Backlog>::share(this)), band);
  }

  /// The most urgent job among these bands.
  Found take(Bands bands) {
    const std::lock_guard lock(lock_);
    while (bands != 0) {
      const Priority band = take_most_urgent(bands);
      if (Work* const job = jobs_[band].pop_front()) return {job, band};
    }
    return {};
  }

  bool has(Bands bands) {
    const std::lock_guard lock(lock_);
    while (bands != 0) {
      if (jobs_[take_most_urgent(bands)].first != nullptr) return true;
    }
    return false;
  }

  /// For a ticket that has been taken from a queue and is not going to be run.
  static void discard(Slot& own, Work& ticket) { destroy_in(own, static_cast<Ticket&>(ticket)); }

 private:
  struct Ticket : Work {
    Ref<Backlog> backlog;
  };

  static Work* run_ticket(Work& ticket, Fiber& fiber, Priority band) {
    const Found found = static_cast<Ticket&>(ticket).backlog->take(bit_of(band));
    discard(*fiber.thread->slot, ticket);
    return found.work != nullptr ? found.work->run(*found.work, fiber, band) : nullptr;
  }

  SpinLock lock_;
  PerBand<Chain<Work>> jobs_{};
};

}  // namespace weft::detail
