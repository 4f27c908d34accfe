// The ring and the lock of src/base.
#include <array>
#include <mutex>

#include "base/ring.hpp"
#include "base/spin_lock.hpp"
#include "check.hpp"
#include "item.hpp"

namespace model {
namespace {

using weft::detail::Ring;

// Relacy never lets a load see a later store, so this asks directly for the edge that rules that out: what
// came before a cell's reading must come before its reuse.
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
