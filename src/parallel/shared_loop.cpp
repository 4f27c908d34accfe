// The units are dealt into one part for each thread. A thread takes small pieces from the front of its part,
// which costs it an atomic update but no cache miss. When that is empty it adopts a part that nobody has, or
// else takes the back half of another's. So the caller never waits for a helper that has not started, and
// costly items get spread wherever they lie.
#include "parallel/shared_loop.hpp"

#include <atomic>
#include <bit>
#include <memory>
#include <span>

#include "parallel/caller.hpp"
#include "scheduler/countdown.hpp"
#include "scheduler/take_back.hpp"
#include "scheduler/wait.hpp"

namespace weft::detail {
namespace {

/// Also serves as the ticket that invites one helper. All its atomics are relaxed: they only divide the
/// units. The queue has published the loop, and its countdown publishes the results.
struct alignas(platform::cache_line) Part : Work {
  Units peek() const { return std::bit_cast<Units>(units.load(std::memory_order_relaxed)); }
  void fill(Units with) { units.store(std::bit_cast<std::uint64_t>(with), std::memory_order_relaxed); }

  /// Removes and returns what `cut` cuts from the units; empty if there are none.
  template <class Cut>
  Units take(const Cut& cut) {
    for (std::uint64_t seen = units.load(std::memory_order_relaxed);;) {
      auto rest = std::bit_cast<Units>(seen);
      if (rest.size() == 0) return {};
      const Units taken = cut(rest);
      if (units.compare_exchange_weak(seen, std::bit_cast<std::uint64_t>(rest), std::memory_order_relaxed))
        return taken;
    }
  }

  // Acquire and release pair with each other, so that an owner's fill() comes after the last owner's.
  bool adopt() {
    return !owned.load(std::memory_order_relaxed) && !owned.exchange(true, std::memory_order_acquire);
  }
  void disown() { owned.store(false, std::memory_order_release); }

  Atomic<std::uint64_t> units{0};
  Atomic<bool> owned{false};
  Relaxed<bool> ticket_was_taken;
};

/// The parts follow it in the same block. Tickets hold references, since they may outlive the call; a helper
/// looks at the body and the caller only once it holds units, and so knows that the call is still under way.
class alignas(platform::cache_line) SharedLoop {
 public:
  static SharedLoop& make(Fiber& caller, const Pieces& pieces, Units units, Sharing sharing) {
    Slot& own = *caller.thread->slot;
    return *::new (own.heap.allocate(own.cache, size_in(own))) SharedLoop(caller, pieces, units, sharing);
  }

  unsigned lead(Fiber& caller) {
    invite(caller, 0);
    const std::uint32_t done = work(caller, &parts().front(), false).units;
    withdraw_invitations(caller);
    // Before the wait, in which the helpers take their parts' cache lines back.
    const auto helpers =
        std::ranges::count_if(parts(), [](const Part& part) -> bool { return part.ticket_was_taken; });
    wait_for_helpers(caller, done);
    release(caller);
    return static_cast<unsigned>(helpers) + 1;
  }

 private:
  struct Progress {
    std::uint32_t units = 0;
    bool stepped_aside = false;
  };

  SharedLoop(Fiber& caller, const Pieces& pieces, Units units, Sharing sharing)
      : pieces_(pieces),
        sharing_(sharing),
        caller_(caller),
        caller_is_pinned_(caller.pins != 0),
        unfinished_(countdown::value_for(units.size())) {
    std::uninitialized_default_construct(parts().begin(), parts().end());
    std::uint32_t parts_left = sharing.parts;
    for (Part& part : parts()) {
      part.run = run_ticket;
      part.group = this;
      part.fill(units.cut_front((units.size() + parts_left - 1) / parts_left));
      --parts_left;
    }
    parts().front().owned.store(true, std::memory_order_relaxed);  // Relaxed: not yet shared.
  }

  // The same for every loop, so that a warm pool stays warm when a loop's plan changes.
  static SizeClass size_in(const Slot& own) {
    return {sizeof(SharedLoop) + (own.core.settings.worker_count + 1) * sizeof(Part), alignof(Part)};
  }

  std::span<Part> parts() { return {reinterpret_cast<Part*>(this + 1), sharing_.parts}; }

  // Each participant invites two more, so the caller's cost does not grow with the number of threads.
  void invite(Fiber& inviter, std::size_t ticket) {
    Slot& own = *inviter.thread->slot;
    for (std::size_t next = 2 * ticket + 1; next <= 2 * ticket + 2 && next < sharing_.parts; ++next) {
      if ((ticket != 0 && countdown::count_of(unfinished_) == 0) || !admit(inviter, own)) return;
      ++references_;
      push_job(own, parts()[next], sharing_.band);
    }
  }

  void withdraw_invitations(Fiber& caller) {
    Slot& own = *caller.thread->slot;
    for (const Part& ticket : parts().subspan(1, std::min(2U, sharing_.parts - 1))) {
      if (ticket.ticket_was_taken) continue;
      if (take_own_member(own, sharing_.band, this) == nullptr) return;
      --references_;
      enter_as_ended(caller, own);
    }
  }

  static Work* run_ticket(Work& work, Fiber& helper, Priority) {
    auto& ticket = static_cast<Part&>(work);
    auto& loop = *static_cast<SharedLoop*>(const_cast<void*>(ticket.group));
    if (!ticket.ticket_was_taken) {
      ticket.ticket_was_taken = true;
      loop.invite(helper, static_cast<std::size_t>(&ticket - loop.parts().data()));
    }
    const Progress progress = loop.help(helper);
    helper.thread->slot->steal_pace.note_worthwhile();
    if (progress.units != 0) countdown::add(loop.unfinished_, -std::int64_t{progress.units});
    if (progress.stepped_aside) {
      helper.thread->slot->ledger.begun.add();
      return &ticket;
    }
    loop.release(helper);
    return nullptr;
  }

  // A thread asks for the same part in every call, because its cache may still hold that part's data.
  Progress help(Fiber& helper) {
    const OnBehalfOf stand_in(caller_, helper);
    const std::uint32_t usual = 1 + helper.slot % (sharing_.parts - 1);
    // There are no more participants than parts, but one may hold two for a moment.
    for (Backoff backoff;; backoff.pause()) {
      for (std::uint32_t i = 0; i < sharing_.parts; ++i) {
        Part& part = parts()[(usual + i) % sharing_.parts];
        if (part.adopt()) return work(helper, &part, !caller_is_pinned_);
      }
    }
  }

  Progress work(Fiber& fiber, Part* own, bool may_step_aside) {
    Progress progress;
    std::uint32_t piece_size = sharing_.piece_size;
    while (!progress.stepped_aside) {
      Units piece = own->take([&](Units& rest) { return rest.cut_front(piece_size); });
      if (piece.size() == 0) piece = find_more(own, piece_size);
      if (piece.size() == 0) break;
      if (!pieces_.run(fiber, piece)) piece_size = ~0U;  // The rest is skipped, so take it all at once.
      progress.units += piece.size();
      progress.stepped_aside = may_step_aside && should_step_aside(fiber, sharing_.band);
    }
    own->disown();
    return progress;
  }

  Units find_more(Part*& own, std::uint32_t piece_size) {
    const auto start = static_cast<std::size_t>(own - parts().data());
    for (std::size_t i = 1; i <= sharing_.parts; ++i) {
      Part& other = parts()[(start + i) % sharing_.parts];
      if (other.peek().size() == 0) continue;
      if (other.adopt()) {
        std::exchange(own, &other)->disown();
        if (const Units piece = own->take([&](Units& rest) { return rest.cut_front(piece_size); });
            piece.size() != 0) {
          return piece;
        }
        continue;
      }
      Units half = other.take([](Units& rest) {
        const Units back{rest.begin + rest.size() / 2, rest.end};
        rest.end = back.begin;
        return back;
      });
      if (half.size() == 0) continue;
      const Units piece = half.cut_front(piece_size);
      if (half.size() != 0) own->fill(half);
      return piece;
    }
    return {};
  }

  void wait_for_helpers(Fiber& caller, std::uint32_t own_units) {
    // The helpers are in their last pieces, which as a rule take less time than parking would.
    constexpr Nanoseconds last_piece = 4'000;
    if (spin_until(is_simulated() ? 0 : last_piece,
                   [&] { return countdown::count_of(unfinished_) == own_units; }))
      return;
    countdown::add(unfinished_, -std::int64_t{own_units});
    wait(caller, {WaitReason::Kind::loop, &unfinished_, pieces_.name()},
         [this](Waiter& waiter) { return countdown::enlist(unfinished_, waiter); });
  }

  void release(Fiber& fiber) {
    if (references_ != 1 && references_.fetch_sub(1) != 1) return;
    Slot& own = *fiber.thread->slot;
    own.heap.free(own.cache, this, size_in(own));
  }

  const Pieces pieces_;
  const Sharing sharing_;
  const Caller caller_;
  const bool caller_is_pinned_;  // It cannot come back for what a helper leaves, so none may step aside.
  WaitQueue unfinished_;
  Atomic<std::uint32_t> references_{1};
};

}  // namespace

unsigned run_shared(Fiber& caller, const Pieces& pieces, Units units, Sharing sharing) {
  return SharedLoop::make(caller, pieces, units, sharing).lead(caller);
}

}  // namespace weft::detail
