#include "scheduler/worker/steal.hpp"

#include <algorithm>
#include <mutex>

#include "scheduler/hooks/observer.hpp"
#include "scheduler/wake/submit.hpp"
#include "scheduler/worker/scheduler_stack.hpp"

namespace weft::detail {
namespace {

// While a loop is being dealt, a thief may be about to get a share of its own.
bool has_forks_to_steal(const LocalQueue& queue) {
  constexpr Nanoseconds time_to_deal = 2'500;
  return queue.forks.size() != 0 &&
         (is_simulated() || Stopwatch(queue.forks.hints().dealt_at).elapsed() > time_to_deal);
}

bool has_jobs_to_steal(const Slot& own, const Slot& victim, Level level) {
  return !own.backoff.avoids(victim.position) && victim.queue(level).jobs.size() != 0;
}

// It passes over a deque that another thief is at, and notes that in `was_busy`.
Work* steal_from(Thread& thread, Slot& victim, StealTerms terms, bool& was_busy) {
  const auto take_locked = [&was_busy](auto& deque, const auto& take) -> Work* {
    const std::unique_lock lock(deque, std::try_to_lock);
    was_busy = was_busy || !lock;
    return lock ? take() : nullptr;
  };
  Slot& own = *thread.slot;
  if (&victim == &own) return nullptr;
  LocalQueue& queue = victim.queue(terms.level);
  JobDeque& own_jobs = own.queue(terms.level).jobs;

  Work* work = nullptr;
  // A thief that has not searched yet leaves a lone ready fiber alone: is_worth_a_steal() judges that.
  if (queue.ready.size() > (terms.is_thorough || thread.searching ? 0 : 1))
    work = take_locked(queue.ready, [&] { return queue.ready.take_oldest(); });
  if (work == nullptr && terms.starts_jobs &&
      (terms.is_thorough ? queue.forks.size() != 0 : has_forks_to_steal(queue))) {
    work = take_locked(queue.forks, [&] {
      queue.forks.hints().depth += 1;
      return queue.forks.take_oldest();
    });
  }
  if (work == nullptr && terms.starts_jobs &&
      (terms.is_thorough ? queue.jobs.size() != 0 : has_jobs_to_steal(own, victim, terms.level))) {
    work = take_locked(queue.jobs, [&] { return queue.jobs.steal_half(own_jobs); });
    if (!is_simulated()) own.backoff.note_attempt(victim.position, work != nullptr);
  }
  if (work == nullptr) return nullptr;

  const std::int64_t others = own_jobs.size();
  own.victim = victim.position;
  own.backoff.note_steal(others + 1);
  note_steal(own, victim);
  if (others != 0) {
    platform::full_fence();  // As in push().
    announce(own, terms.level);
  }
  return work;
}

// Calls `visit` with so many slots from a random place on, until it returns true.
template <class Visit>
bool visit_slots(Slot& own, std::size_t count, const Visit& visit) {
  const std::span<Slot> slots = own.registry.slots();
  std::size_t position = own.random(slots.size());
  for (std::size_t left = std::min(count, slots.size()); left > 0; --left) {
    if (visit(slots[position])) return true;
    if (++position == slots.size()) position = 0;
  }
  return false;
}

// The same, from the last victim on. A search of every queue by every idle thread would slow the busy ones.
template <class Visit>
bool visit_victims(Slot& own, StealTerms terms, const Visit& visit) {
  constexpr std::size_t few = 4;
  Slot& last = own.registry.slots()[own.victim];
  return visit(last) || visit_slots(own, terms.is_thorough ? ~std::size_t{0} : few,
                                    [&](Slot& slot) { return &slot != &last && visit(slot); });
}

// The fork that is nested least is likely to be the largest. Fewer steals then mean fewer callers that wait.
Slot& with_largest_fork(Slot& own, Slot& victim, Level level) {
  constexpr std::size_t rivals = 12;
  constexpr unsigned shallow = 2;
  if (victim.queue(level).forks.size() == 0) return victim;
  Slot* best = &victim;
  unsigned least = victim.queue(level).forks.hints().depth;
  visit_slots(own, least > shallow ? rivals : 0, [&](Slot& slot) {
    const LocalQueue& queue = slot.queue(level);
    if (queue.forks.hints().depth < least && has_forks_to_steal(queue)) {
      best = &slot;
      least = queue.forks.hints().depth;
    }
    return least <= shallow;
  });
  return *best;
}

// The thread that has woken a fiber is usually about to park, and can then take it up with warm caches.
bool owner_takes_it_soon(Thread& thread, const LocalQueue& queue, std::int64_t head) {
  StealBackoff& backoff = thread.slot->backoff;
  spin_until(backoff.patience(), [&] { return thread.stack->is_calling(); });
  const bool taken = queue.ready.head() != head;
  backoff.note_patience(taken);
  return taken;
}

bool is_worth_a_steal(Thread& thread, const Slot& victim, StealTerms terms) {
  const LocalQueue& queue = victim.queue(terms.level);
  if (terms.is_thorough || is_simulated()) return queue.size(terms.starts_jobs) != 0;
  if (terms.starts_jobs &&
      (has_forks_to_steal(queue) || has_jobs_to_steal(*thread.slot, victim, terms.level)))
    return true;
  const std::int64_t head = queue.ready.head();
  const std::int64_t ready = queue.ready.size();
  return ready > 1 || (ready == 1 && !owner_takes_it_soon(thread, queue, head));
}

}  // namespace

Work* steal(Thread& thread, StealTerms terms) {
  Slot& own = *thread.slot;
  if (!terms.is_thorough && !thread.searching && !is_simulated() && own.backoff.should_search_first())
    return nullptr;
  for (Backoff backoff;; backoff.pause()) {
    Work* work = nullptr;
    bool was_busy = false;
    visit_victims(own, terms, [&](Slot& victim) {
      const bool chooses = terms.starts_jobs && !terms.is_thorough;
      work =
          steal_from(thread, chooses ? with_largest_fork(own, victim, terms.level) : victim, terms, was_busy);
      return work != nullptr;
    });
    if (work != nullptr || !was_busy || !terms.is_thorough) return work;
  }
}

bool look_for_victim(Thread& thread, StealTerms terms) {
  Slot& own = *thread.slot;
  const LocalQueue& own_queue = own.queue(terms.level);
  return own_queue.size(terms.starts_jobs) != 0 || visit_victims(own, terms, [&](const Slot& victim) {
           if (terms.starts_jobs && own_queue.forks.size() != 0) return true;  // One has just been posted.
           if (&victim == &own || !is_worth_a_steal(thread, victim, terms)) return false;
           own.victim = victim.position;
           return true;
         });
}

void note_steal(Slot& own, const Slot& victim) {
  own.stats.steals += 1;
  tell_observer([&](Observer& observer) { observer.stole(own.index(), victim.index()); });
}

}  // namespace weft::detail
