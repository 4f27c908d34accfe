// A loop starts as one part, which is the caller's. A thread takes pieces from the front of its part, for an
// atomic update but no cache miss. Each part also has one invitation, which is a fork. Whoever takes that
// cuts the back half off the part, makes it a part of its own, and offers both invitations. So helpers double
// with each step, a loop that nobody helps with costs one offer, and costly items get spread wherever they
// lie. If workers are searching when a loop starts, it skips those steps, and posts each a part (deal.hpp).
//
// Whoever holds an invitation answers for its part being emptied. The parts form a tree, and the last thread
// to leave one counts it off at its parent; so no word is written by every thread, and no helper waits.
#include "parallel/shared_loop.hpp"

#include <algorithm>
#include <atomic>
#include <bit>
#include <cmath>

#include "parallel/deal.hpp"
#include "parallel/fork_join.hpp"
#include "scheduler/registry/memory.hpp"

namespace weft::detail {
namespace {

// Taking and timing a piece costs 20 to 50 ns. More urgent work waits for the end of one.
constexpr Nanoseconds shortest_piece = 700;
constexpr Nanoseconds longest_piece = 10'000;
constexpr Nanoseconds worth_a_steal = 3'500;  // With less left, a thief would end later than the owner.
constexpr Nanoseconds worth_a_share = 700;
constexpr Nanoseconds worth_a_wake_up = 10'000;

/// Its Work is its invitation. One that has been dealt is first queued for want of an owner.
struct alignas(platform::cache_line) Part : Work {
  Part(Run accept, JobGroup& loop, Part* cut_from, Units all, std::uint32_t first_piece)
      : Work{accept, &loop},
        parent(cut_from),
        units(std::bit_cast<std::uint64_t>(all)),
        piece_size(first_piece) {}

  /// Removes and returns what `cut` cuts from the units, which it leaves in `rest`. Relaxed: this only
  /// divides them. The queue has published the loop, and `pending` publishes the results.
  template <class Cut>
  Units take(Units& rest, const Cut& cut) {
    for (std::uint64_t seen = units.load(std::memory_order_relaxed);;) {
      rest = std::bit_cast<Units>(seen);
      if (rest.size() == 0) return {};
      const Units taken = cut(rest);
      if (units.compare_exchange_weak(seen, std::bit_cast<std::uint64_t>(rest), std::memory_order_relaxed))
        return taken;
    }
  }

  /// For whoever alone has the part, before it is on offer. Relaxed: the offer publishes it.
  Units peek() const { return std::bit_cast<Units>(units.load(std::memory_order_relaxed)); }
  void reset(Units rest) { units.store(std::bit_cast<std::uint64_t>(rest), std::memory_order_relaxed); }

  Part* const parent;
  Atomic<std::uint64_t> units;
  Team dealt_to;                     // Empty once it has an owner.
  Atomic<std::uint16_t> pending{2};  // Its owner, its invitation, and the parts that were cut from it.
  Relaxed<std::uint32_t> piece_size;
};

class SharedLoop : ForkJoin {
 public:
  // The last call of the same body may have been another loop altogether, so it has little say. It can make
  // pieces smaller, for loops whose cost sits in a few late items; and the first larger, up to a sixteenth of
  // a thread's share.
  SharedLoop(Fiber& caller, const Pieces& pieces, Units units, Level level)
      : ForkJoin(caller, level), pieces_(pieces), root_(accept, *this, nullptr, units, 1) {
    const unsigned threads = outline.workers + 1;
    const auto count = static_cast<std::uint32_t>(std::clamp(
        pieces.body().history->time / (2 * shortest_piece), 1.0F, 2048.0F * static_cast<float>(threads)));
    largest_piece_ = pieces.all().size() / count + 1;
    const std::uint32_t sixteenth = std::min(units.size() / (16 * threads), largest_piece_);
    const Nanoseconds its_time = guess_unit_time() * static_cast<float>(sixteenth);
    if (its_time > 0 && its_time < shortest_piece) root_.piece_size = sixteenth;
  }

  void lead(Fiber& caller) {
    const Slot& origin = *caller.thread->slot;
    deal_to_searchers(caller);
    offer(*caller.thread->slot, root_, bloom_bit());
    const Stopwatch stopwatch;
    run_pieces(caller, root_, false, stopwatch);
    // With the last count, it has nobody to tell.
    if (root_.pending != 1) {
      release(caller, root_);
      take_back_invitations(caller, false);
      wait_for_helpers(caller, &origin, pieces_.name());
    }

    // Stored only when it has really changed, because many threads may be running the same body.
    Relaxed<float>& last_time = pieces_.body().history->time;
    const float time = std::max(stopwatch.elapsed(), std::min<float>(last_time, 1e9F) / 2);
    if (!is_simulated() && std::abs(time - last_time) > 0.25F * last_time + shortest_piece) last_time = time;
  }

 private:
  static Work* accept(Work& invitation, Fiber& helper, Priority) {
    auto& loop = static_cast<SharedLoop&>(*invitation.group);
    // The loop must outlast `helping`, through which a lender may be looking at it.
    Part* last = nullptr;
    {
      const Helping helping(helper, loop);
      last = loop.help_with(helper, static_cast<Part&>(invitation));
    }
    // So that its next piece, of another loop at this address, is not taken for one of this.
    tell_observer([](Observer& observer) { observer.spins(); });
    loop.release(helper, *last);
    return nullptr;
  }

  // Gives a part on which it still has a count.
  Part* help_with(Fiber& helper, Part& part) {
    Part* const own = split(helper, part);
    if (own == nullptr) return &part;
    // Only a thread that has nothing of its own beneath this has anything else to go to.
    const bool may_step_aside = helper.pooled && helper.forks == 1 && helper.current->outer->outer == nullptr;
    if (run_pieces(helper, *own, may_step_aside)) take_back_invitations(helper, may_step_aside);
    return own;
  }

  // Going by the last call is safe: too high a guess costs microseconds, and too low a one leaves it to
  // thieves.
  Nanoseconds guess_unit_time() const {
    return pieces_.body().history->item_time * pieces_.items_in_a_unit();
  }

  void deal_to_searchers(Fiber& caller) {
    const auto count = static_cast<float>(root_.peek().size());
    const float worth =
        is_simulated() ? count * static_cast<float>(choose(2)) : guess_unit_time() * count / worth_a_share;
    const float threads = std::min({worth, count, static_cast<float>(outline.workers + 1)});
    if (threads < 2 || level() == Level::background) return;
    // With more threads than cores, a searcher may well be off its core.
    const Registry& registry = caller.thread->slot->registry;
    if (registry.settings.threads_without_a_core() == 0 || choose(2) != 0)
      deal(caller, root_, Deal(registry.idle, static_cast<unsigned>(threads) - 1));
  }

  // For a part that is not on offer yet. Relaxed: each post publishes the count.
  void deal(Fiber& self, Part& part, const Deal& deal) {
    if (deal.teams().empty()) return;
    Slot& own = *self.thread->slot;
    part.pending.store(static_cast<std::uint16_t>(2 + deal.teams().size()), std::memory_order_relaxed);
    Units units = part.peek();
    deal.share_out(units, guess_unit_time(), [&](Team team, Units share) {
      Part& cut = make_in<Part>(own, accept, static_cast<JobGroup&>(*this), &part, share, +part.piece_size);
      cut.dealt_to = team;
      post(own.registry.worker_slots()[team.leader()], cut);
    });
    part.reset(units);
    announce_posts(own);
  }

  // For the holder of the part's invitation. Null if the part is empty.
  Part* split(Fiber& self, Part& part) {
    if (part.dealt_to.members != 0) {
      self.thread->slot->backoff.note_dealt_share();
      deal(self, part, Deal(std::exchange(part.dealt_to, {}).followers()));
      offer(*self.thread->slot, part, bloom_bit());
      return &part;
    }
    Units rest;
    const Units half = part.take(rest, [](Units& units) { return units.cut_back((units.size() + 1) / 2); });
    if (half.size() == 0) return nullptr;

    Slot& own = *self.thread->slot;
    const std::uint32_t first_piece = std::min<std::uint32_t>(part.piece_size, (half.size() + 3) / 4);
    Part& cut = make_in<Part>(own, accept, static_cast<JobGroup&>(*this), &part, half, first_piece);
    // The invitation to a part that is now empty hands its count to the new part.
    if (rest.size() != 0) {
      ++part.pending;
      offer(own, part, bloom_bit());
    }
    offer(own, cut, bloom_bit());
    if (threads_wanted_ > 1) wake_until(own, threads_wanted_ - 1);
    return &cut;
  }

  // False if it has stepped aside. It then leaves its invitations on offer, for the caller if nobody else.
  bool run_pieces(Fiber& self, Part& part, bool may_step_aside, Stopwatch stopwatch = {}) {
    std::uint32_t size = part.piece_size;
    for (Units rest;;) {
      const Units piece = part.take(rest, [size](Units& units) { return units.cut_front(size); });
      if (piece.size() == 0) return true;
      if (rest.size() == 0) withdraw_invitation(self, part);
      const bool goes_on = pieces_.run(self, piece);
      if (rest.size() == 0) return true;
      if (!goes_on) {
        size = ~0U;  // The rest is skipped, so take it all at once.
      } else {
        size = next_size(self, part, piece, rest, stopwatch.lap());
      }
      if (rest.size() > 1 && has_been_lent(self)) [[unlikely]] {
        return run_the_rest_as_lent(self, part);
      }
      if (may_step_aside && should_step_aside(self, level())) {
        platform::full_fence();  // Pairs with the one in block().
        wake_blocked_callers(self.thread->slot->registry, *this);
        return false;
      }
    }
  }

  // Before the last piece, so that no thief comes for nothing and then holds up the end.
  void withdraw_invitation(Fiber& self, Part& part) {
    Slot& own = *self.thread->slot;
    if (Work* const fork = take_back(own))
      fork == &part ? release(self, part) : offer(own, *fork, bloom_bit());
  }

  bool has_been_lent(const Fiber& self) const {
    const Priority loan = self.current->urgency();
    return loan < self.current->priority && loan < urgency_of(level());
  }

  // Forks stay at the level at which they were offered, so what is left becomes a nested loop.
  WEFT_NOINLINE bool run_the_rest_as_lent(Fiber& self, Part& part) {
    Units rest;
    const Units all = part.take(rest, [](Units& units) { return units.cut_front(~0U); });
    const Forked forked(self);
    run_shared(self, pieces_, all, raised(level(), self.current->urgency()));
    return true;
  }

  // Pieces shrink with what is left, as in guided self-scheduling, so that the threads end together.
  std::uint32_t next_size(Fiber& self, Part& part, Units last, Units rest, Nanoseconds time) {
    constexpr float fastest_growth = 32;
    if (is_simulated()) return rest.size() / 64 + 1;
    const Nanoseconds unit_time = std::max(time, 1.0F) / static_cast<float>(last.size());
    const Nanoseconds time_left = unit_time * static_cast<float>(rest.size());
    const Nanoseconds piece_time =
        time_left < worth_a_steal ? 2 * time_left : std::min(time_left / 2, longest_piece);
    const float wanted = std::min({piece_time / unit_time, fastest_growth * static_cast<float>(last.size()),
                                   static_cast<float>(largest_piece_)});
    const std::uint32_t size = std::max(static_cast<std::uint32_t>(wanted), 1U);
    part.piece_size = size;

    if (&part == &root_ && !has_measured_ && (time > shortest_piece / 2 || size >= rest.size()))
      note_cost(*self.thread->slot, unit_time);
    return size;
  }

  // Each is stored only when that changes something, because other threads read them.
  void note_cost(Slot& own, Nanoseconds unit_time) {
    has_measured_ = true;
    Relaxed<float>& item_time = pieces_.body().history->item_time;
    const float measured = unit_time / pieces_.items_in_a_unit();
    if (std::abs(measured - item_time) > 0.25F * item_time) item_time = measured;

    if (own.registry.idle.sleepers() == 0) return;
    const float threads = unit_time * static_cast<float>(pieces_.all().size()) / worth_a_wake_up;
    threads_wanted_ = static_cast<unsigned>(
        std::clamp(threads, 1.0F, static_cast<float>(own.registry.settings.concurrency)));
    wake_until(own, threads_wanted_ - 1);
  }

  // The caller of this must hold a count on some part, unless it is the loop's own.
  void take_back_invitations(Fiber& self, bool may_step_aside) {
    for (bool goes_on = true; goes_on;) {
      auto* const part = static_cast<Part*>(take_back(*self.thread->slot));
      if (part == nullptr) return;
      Part* const own = split(self, *part);
      goes_on = own == nullptr || run_pieces(self, *own, may_step_aside);
      release(self, own != nullptr ? *own : *part);
    }
  }

  // Once the root has been counted off, the loop may be gone.
  void release(Fiber& self, Part& counted) {
    Slot& own = *self.thread->slot;
    for (Part* part = &counted; --part->pending == 0;) {
      if (part == &root_) return signal(own.registry, done);
      destroy_in(own, *std::exchange(part, part->parent));
    }
  }

  const Pieces pieces_;
  std::uint32_t largest_piece_;
  Relaxed<unsigned> threads_wanted_;  // 0 unless the caller has found that some are asleep.
  Part root_;
  bool has_measured_ = false;  // For the caller alone.
};

}  // namespace

void run_shared(Fiber& caller, const Pieces& pieces, Units units, Level level) {
  SharedLoop(caller, pieces, units, level).lead(caller);
}

}  // namespace weft::detail
