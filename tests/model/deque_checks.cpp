// The StealDeque, with rings so small that they wrap and overflow.
#include <mutex>

#include "item.hpp"
#include "scheduler/queues/steal_deque.hpp"

namespace model {
namespace {

using weft::detail::Chain;
using weft::detail::JobGroup;
using weft::detail::StealDeque;
using weft::detail::Work;

/// At its end, each item must have been taken exactly once.
template <std::int64_t Capacity, std::size_t Count>
struct DequeTrial {
  explicit DequeTrial(std::size_t at_first = 0) {
    for (std::size_t i = 1; i < Count; i += 2) items[i].group = &odd;
    while (pushed < at_first) push();
  }
  ~DequeTrial() {
    while (pop()) continue;
    require(deque.size() == 0);
    require_each_taken_once(items);
  }

  void push() { deque.push(items[pushed++].sent()); }
  bool pop(const JobGroup* group = nullptr) { return take(deque.pop(group)); }

  void take_oldest() {
    const std::lock_guard lock(deque);
    take(deque.take_oldest());
  }
  void take_oldest_odd() {
    const std::lock_guard lock(deque);
    take(deque.take_oldest_if([&](const JobGroup* group) { return group == &odd; }));
  }
  void steal_half() {
    StealDeque<Capacity> own;
    if (const std::unique_lock lock(deque, std::try_to_lock); lock) take(deque.steal_half(own));
    while (take(own.pop())) continue;
  }
  void extract_odd() {
    extract([&](Chain<Work>& taken) {
      deque.extract([&](const Work&, const JobGroup* group) { return group == &odd; }, taken);
    });
  }
  void extract_one(std::size_t index) {
    extract([&](Chain<Work>& taken) { deque.extract_one(items[index], taken); });
  }
  void steal_somehow() {
    switch (choose(5)) {
      case 0: return take_oldest();
      case 1: return take_oldest_odd();
      case 2: return steal_half();
      case 3: return extract_odd();
      default: return extract_one(1);
    }
  }

  template <class Extract>
  void extract(const Extract& extract_into) {
    Chain<Work> taken;
    std::unique_lock lock(deque);
    extract_into(taken);
    lock.unlock();
    while (take(taken.pop_front())) continue;
  }

  StealDeque<Capacity> deque;
  JobGroup odd;
  std::array<Item, Count> items;
  std::size_t pushed = 0;
};

const Check pop_against_thief("deque.pop_against_each_kind_of_thief", {20'000, 2}, [] {
  DequeTrial<4, 3> trial;
  const Thread thief([&] { trial.steal_somehow(); });
  trial.push();
  trial.push();
  trial.pop();
  trial.push();
});

// The thief takes up to two items, or moves those that it leaves, under an owner that pops them all.
const Check pop_into_a_steal("deque.pops_reach_what_is_being_stolen", {20'000, 2}, [] {
  DequeTrial<4, 4> trial(4);
  const Thread thief([&] { trial.steal_somehow(); });
  trial.pop(&trial.odd);
  while (trial.pop()) continue;
});

const Check posts("deque.post_against_owner_and_thief", {20'000, 2}, [] {
  DequeTrial<2, 4> trial(2);
  const Thread poster([&] { trial.deque.post(trial.items[3].sent(), [] {}); });
  const Thread thief([&] { trial.steal_somehow(); });
  trial.push();
  trial.pop();
  trial.pop();
});

const Check two_thieves("deque.two_thieves", {40'000}, [] {
  DequeTrial<4, 6> trial(3);
  const Thread first([&] { trial.steal_somehow(); });
  const Thread second([&] {
    trial.steal_somehow();
    trial.steal_somehow();
  });
  trial.pop();
  for (int i = 0; i < 3; ++i) trial.push();
  trial.pop(&trial.odd);
  trial.pop();
});

const Check overflow_and_refill("deque.overflow_and_refill", {20'000, 2}, [] {
  DequeTrial<2, 4> trial(3);
  const Thread thief([&] { trial.steal_somehow(); });
  trial.push();
  for (int i = 0; i < 3; ++i) trial.pop();
});

// Eight is the least capacity at which a thief takes more than one item of the overflow.
const Check stolen_overflow("deque.overflow_is_stolen", {5'000}, [] {
  DequeTrial<8, 9> trial(9);
  for (int i = 0; i < 4; ++i) trial.pop();
  const Thread thief([&] {
    trial.steal_half();
    trial.steal_half();
  });
  trial.pop();
  trial.pop();
});

const Check stolen_again("deque.stolen_half_is_stolen_again", {10'000, 2}, [] {
  DequeTrial<4, 3> trial(3);
  StealDeque<4> own;
  const Thread second_thief([&] {
    const std::lock_guard lock(own);
    take(own.take_oldest());
  });
  const std::lock_guard lock(trial.deque);
  take(trial.deque.steal_half(own));
  take(own.pop());
});

// As for the ring: what came before a cell's reading must come before its reuse. Either the push finds room
// that the thief has made, or it spills, and the thief finds the first item in the overflow.
const Check deque_cell_reuse("deque.cell_reuse", {2'000, 3}, [] {
  DequeTrial<2, 3> trial(2);
  Plain before_reading;
  bool has_read_the_cell = false;
  const Thread thief([&] {
    const std::lock_guard lock(trial.deque);
    before_reading.add(1);
    has_read_the_cell = trial.deque.head() == 0;
    take(trial.deque.take_oldest());
  });
  trial.push();
  if (has_read_the_cell) require(before_reading.get() == 1);
});

// The oldest item is there throughout, while it goes from the ring to the overflow and back.
const Check size_sees_all("deque.size_misses_no_item", {20'000, 2}, [] {
  DequeTrial<4, 5> trial(4);
  const Thread onlooker([&] { require(trial.deque.size() != 0); });
  trial.push();
  for (int i = 0; i < 4; ++i) trial.pop();
});

// Nobody is told of a push that finds an older item. So whoever looks later must see one or the other.
const Check size_after_a_quiet_push("deque.size_sees_a_push_that_was_not_announced", {20'000, 2}, [] {
  DequeTrial<4, 2> trial(1);
  bool is_announced = false;
  bool is_seen = false;
  {
    const Thread thief([&] { trial.take_oldest(); });
    const Thread onlooker([&] {
      weft::detail::platform::full_fence();
      is_seen = trial.deque.size() != 0;
    });
    trial.push();
    weft::detail::platform::full_fence();
    is_announced = trial.deque.was_empty();
  }
  require(is_announced || is_seen);
});

}  // namespace
}  // namespace model
