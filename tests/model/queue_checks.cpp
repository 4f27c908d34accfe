// The containers and the lock of src/base.
#include <array>
#include <mutex>

#include "base/chain.hpp"
#include "base/ring.hpp"
#include "base/spin_lock.hpp"
#include "base/steal_deque.hpp"
#include "check.hpp"

namespace model {
namespace {

using weft::detail::AdaptiveFence;
using weft::detail::Inbox;
using weft::detail::Ring;
using weft::detail::StealDeque;

struct Item;

/// The pointer by which an Inbox chains items, with its accesses checked for races.
class Link {
 public:
  void operator=(Item* item) {
    accesses_.add(1);
    item_ = item;
  }
  operator Item*() const {
    accesses_.get();
    return item_;
  }

 private:
  Plain accesses_;
  Item* item_ = nullptr;
};

/// Its sender and its taker both write to it, so a transfer that does not order them is a race.
struct Item {
  Item& sent() {
    uses.add(1);
    return *this;
  }

  Plain uses;
  Link next;
};

bool take(Item* item) {
  if (item != nullptr) item->uses.add(10);
  return item != nullptr;
}

template <std::size_t Count>
void require_each_taken_once(const std::array<Item, Count>& items) {
  for (const Item& item : items) require(item.uses.get() == 11);
}

template <std::int64_t Capacity, std::size_t Count>
struct DequeTrial {
  ~DequeTrial() {
    while (pop()) continue;
    require_each_taken_once(items);
  }

  void push() {
    Item& item = items[pushed++].sent();
    if (!deque.push(item)) take(&item);
  }
  bool pop() { return take(deque.pop(fence)); }
  void steal() { take(deque.steal(fence)); }

  StealDeque<Item, Capacity> deque;
  AdaptiveFence fence;
  std::array<Item, Count> items;
  std::size_t pushed = 0;
};

const Check pop_against_steal("deque.pop_against_steal", {20'000, 3}, [] {
  DequeTrial<4, 3> trial;
  if (choose(2) == 0) trial.fence.start_skipping();
  const Thread thief([&] {
    trial.steal();
    trial.steal();
  });
  trial.push();
  trial.push();
  trial.pop();
  trial.push();
});

const Check two_thieves("deque.two_thieves", {40'000, 2}, [] {
  DequeTrial<4, 3> trial;
  if (choose(2) == 0) trial.fence.start_skipping();
  for (int i = 0; i < 3; ++i) trial.push();
  const Thread first([&] { trial.steal(); });
  const Thread second([&] {
    trial.steal();
    trial.steal();
  });
  trial.pop();
  trial.pop();
});

const Check changing_modes("deque.changing_modes", {40'000, 3}, [] {
  DequeTrial<4, 3> trial;
  for (int i = 0; i < 3; ++i) trial.push();
  const Thread thief([&] {
    for (int i = 0; i < 3; ++i) trial.steal();
  });
  for (int round = 0; round < 2; ++round) {
    trial.fence.start_skipping();
    trial.pop();
    trial.fence.stop_skipping();
  }
});

const Check wrapping("deque.wrapping_and_spilling", {20'000, 2}, [] {
  DequeTrial<2, 5> trial;
  const Thread thief([&] {
    trial.steal();
    trial.steal();
  });
  for (int i = 0; i < 3; ++i) trial.push();
  trial.deque.take_oldest(2, [](Item& item) { take(&item); });
  trial.push();
  trial.push();
});

// Relacy never lets a load see a later store, so the next check and its twin for the ring ask directly for
// the edge that rules that out: what came before a cell's reading must come before its reuse.
const Check deque_cell_reuse("deque.cell_reuse", {2'000, 3}, [] {
  DequeTrial<1, 1> trial;
  trial.push();
  Plain before_reading;
  Item second;
  const Thread thief([&] {
    before_reading.add(1);
    trial.steal();
  });
  if (!trial.deque.push(second)) return;
  require(before_reading.get() == 1);
  require(trial.deque.pop(trial.fence) == &second);
});

const Check ring_cell_reuse("ring.cell_reuse", {2'000, 3}, [] {
  Ring<Item, 2> ring;
  Item item;
  require(ring.push(item) && ring.push(item));
  Plain before_reading;
  const Thread consumer([&] {
    before_reading.add(1);
    require(ring.pop() == &item);
  });
  if (ring.push(item)) require(before_reading.get() == 1);
});

const Check ring_traffic("ring.producers_and_consumers", {40'000, 1}, [] {
  Ring<Item, 2> ring;
  std::array<Item, 4> items;
  const auto push_and_pop = [&](Item& item) {
    if (!ring.push(item.sent())) take(&item);
    take(ring.pop());
  };
  {
    const Thread first([&] { push_and_pop(items[0]); });
    const Thread second([&] { push_and_pop(items[1]); });
    push_and_pop(items[2]);
    push_and_pop(items[3]);
  }
  while (take(ring.pop())) continue;
  require_each_taken_once(items);
});

const Check inbox_traffic("inbox.push_take_and_put_back", {20'000, 2}, [] {
  Inbox<Item> inbox;
  std::array<Item, 4> items;
  const auto push = [&](Item& item) { inbox.push({&item.sent(), &item}); };
  const auto take_one = [&] {
    Item* const first = inbox.take_all();
    if (take(first) && first->next != nullptr) inbox.put_back(*first->next);
  };
  {
    const Thread first(take_one);
    const Thread second([&] {
      push(items[3]);
      take_one();
    });
    for (std::size_t i = 0; i < 3; ++i) push(items[i]);
  }
  while (!inbox.is_empty()) take_one();
  require_each_taken_once(items);
});

const Check spin_lock("spin_lock.excludes", {2'000, 3}, [] {
  weft::detail::SpinLock lock;
  Plain guarded;
  const auto enter = [&] {
    const std::lock_guard guard(lock);
    guarded.add(1);
  };
  const Thread other(enter);
  enter();
});

}  // namespace
}  // namespace model
