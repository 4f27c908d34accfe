// The Parker, and the protocols on a WaitQueue, between plain threads.
#include <optional>

#include "check.hpp"
#include "scheduler/job/job.hpp"
#include "scheduler/job/parker.hpp"
#include "scheduler/wait_queue/countdown.hpp"
#include "scheduler/wait_queue/flag.hpp"
#include "scheduler/wait_queue/parking_lot.hpp"
#include "scheduler/wait_queue/permits.hpp"
#include "sync/ownership.hpp"

namespace model {
namespace {

using weft::detail::Atomic;
using weft::detail::QueueLock;
using weft::detail::Waiter;
using weft::detail::WaitQueue;
namespace countdown = weft::detail::countdown;
namespace flag = weft::detail::flag;
namespace ownership = weft::detail::ownership;
namespace permits = weft::detail::permits;

/// A waiter that blocks its thread, and fails if it is woken twice.
struct Sleeper : Waiter {
  Sleeper() {
    wake = [](Waiter& waiter) {
      auto& self = static_cast<Sleeper&>(waiter);
      self.wakes.add(1);
      require(self.wakes.get() == 1);
      self.gate.open();
    };
  }

  Plain wakes;
  Gate gate;
};

// The flags are relaxed, as SchedulerStack::is_calling() loads them: only the Parker makes them visible.
const Check no_lost_unpark("parker.no_lost_unpark", {10'000, 3}, [] {
  weft::detail::Parker parker;
  Atomic<bool> first_flag, second_flag;
  const auto call = [&](Atomic<bool>& flag) {
    flag.store(true, Order::relaxed);
    parker.unpark();
  };
  const Thread first([&] { call(first_flag); });
  const Thread second([&] { call(second_flag); });
  while (!first_flag.load(Order::relaxed) || !second_flag.load(Order::relaxed))
    parker.park_until(weft::detail::never);
});

// The word is relaxed, so only the lot's own fences order it.
const Check no_lost_wake("parking_lot.no_lost_wake", {10'000, 2}, [] {
  weft::detail::ParkingLot lot;
  Atomic<bool> word;
  const auto wait = [&] {
    Sleeper sleeper;
    if (lot.enlist(&word, sleeper, [&] { return !word.load(Order::relaxed); })) sleeper.gate.pass();
  };
  const Thread first(wait);
  const Thread second(wait);
  word.store(true, Order::relaxed);
  lot.wake(&word);
});

// In some runs the two words share a bucket.
const Check two_addresses("parking_lot.wakes_its_own_address_only", {10'000}, [] {
  weft::detail::ParkingLot lot;
  Atomic<bool> first_word, second_word;
  const auto wait = [&](Atomic<bool>& word) {
    Sleeper sleeper;
    if (lot.enlist(&word, sleeper, [&] { return !word.load(Order::relaxed); })) sleeper.gate.pass();
    require(word.load(Order::relaxed));
  };
  const Thread first([&] { wait(first_word); });
  const Thread second([&] { wait(second_word); });
  for (Atomic<bool>* const word : {&first_word, &second_word}) {
    word->store(true, Order::relaxed);
    lot.wake(word);
  }
});

void wait_for_count(WaitQueue& counter, std::int64_t target) {
  Sleeper sleeper;
  if (countdown::count_of(counter) > target && countdown::enlist(counter, sleeper, target))
    sleeper.gate.pass();
}

const Check counter_destroyed("counter.destroyed_after_the_wait", {20'000, 2}, [] {
  std::optional<WaitQueue> storage(std::in_place, countdown::value_for(2));
  WaitQueue& counter = *storage;
  Plain first_result, second_result;
  const auto finish = [&](Plain& result) {
    result.add(1);
    require(countdown::add(counter, -1, 0));
  };
  const Thread first([&] { finish(first_result); });
  const Thread second([&] { finish(second_result); });
  wait_for_count(counter, 0);
  storage.reset();
  require(first_result.get() + second_result.get() == 2);
});

const Check counter_targets("counter.waiters_with_targets", {20'000, 2}, [] {
  WaitQueue counter(countdown::value_for(2));
  Plain first_result, second_result;
  const Thread early([&] {
    wait_for_count(counter, 1);
    second_result.add(first_result.get());
    require(countdown::add(counter, -1, 0));
  });
  const Thread late([&] {
    wait_for_count(counter, 0);
    require(second_result.get() == 1);
  });
  first_result.add(1);
  require(countdown::add(counter, -1, 0));
});

// A caller may act on the value for which its change gave nothing.
const Check refused_change("counter.refused_change_has_seen_the_value", {5'000, 3}, [] {
  WaitQueue queue;
  Plain result;
  const Thread finisher([&] {
    result.add(1);
    flag::raise(queue);
  });
  const auto unless_finished = [](std::int64_t value, bool) {
    return value == 0 ? std::optional(value) : std::nullopt;
  };
  if (!try_change(queue, unless_finished)) require(result.get() == 1);
});

const Check claim_against_timer("timer.permit_is_taken_or_kept", {20'000, 2}, [] {
  WaitQueue semaphore;
  Sleeper sleeper;
  sleeper.timed = true;
  require(permits::enlist(semaphore, sleeper));
  bool timed_out = false;
  {
    const Thread giver([&] { permits::give(semaphore, 1); });
    const Thread timer([&] {
      if (sleeper.claim(Waiter::Ending::timed_out)) sleeper.wake(sleeper);
    });
    sleeper.gate.pass();
    timed_out = sleeper.ending.load(Order::relaxed) == Waiter::Ending::timed_out;
    if (timed_out) QueueLock(semaphore).remove(sleeper);
  }
  require(semaphore.value() == (timed_out ? 1 : 0) && semaphore.first == nullptr);
});

const Check permits_exclude("permits.one_among_three", {20'000, 2}, [] {
  WaitQueue semaphore(1);
  Plain guarded;
  const auto enter = [&] {
    Sleeper sleeper;
    if (!permits::try_take(semaphore) && permits::enlist(semaphore, sleeper)) sleeper.gate.pass();
    guarded.add(1);
    permits::give(semaphore, 1);
  };
  {
    const Thread first(enter);
    const Thread second(enter);
    enter();
  }
  require(guarded.get() == 3 && semaphore.value() == 1);
});

// The last to leave destroys the mutex, while the others may still be inside their unlock.
const Check mutex_hand_off("mutex.hand_off_and_destroy", {20'000, 2}, [] {
  std::optional<WaitQueue> storage(std::in_place);
  WaitQueue& mutex = *storage;
  Plain visits;
  const auto visit = [&] {
    const weft::detail::JobContext context;
    const ownership::Holder me = ownership::holder_for(&context);
    Sleeper sleeper;
    if (!ownership::snatch(mutex, me) &&
        ownership::enlist(mutex, sleeper, me) != ownership::Enlisted::holds_it)
      sleeper.gate.pass();
    visits.add(1);
    const bool is_last = visits.get() == 3;
    require(ownership::give_up(mutex, &context));
    if (is_last) storage.reset();
  };
  {
    const Thread first(visit);
    const Thread second(visit);
    visit();
  }
  require(!storage.has_value());
});

}  // namespace
}  // namespace model
