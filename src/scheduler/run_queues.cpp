#include "scheduler/run_queues.hpp"

#include <algorithm>

namespace weft::detail {
namespace {

template <class Lane>
unsigned count_in(const PerBand<Lane>& lanes, Bands bands) {
  unsigned found = 0;
  while (bands != 0) {
    const Lane& lane = lanes[take_most_urgent(bands)];
    if (!lane.looks_empty()) found += lane.deque.size() == 1 ? 1 : 2;
  }
  return found;
}

}  // namespace

bool RunQueues::deactivate(Priority band, const Slot& own) {
  active_.fetch_and(~bit_of(band));
  synchronise(own);
  return !has({bit_of(band), bit_of(band)});
}

void RunQueues::synchronise(const Slot& own) const {
  platform::full_fence();  // With the settling, pairs with the fence in announce().
  for (Slot& slot : slots()) {
    if (&slot != &own) slot.fence.settle();
  }
}

unsigned RunQueues::count(Wanted wanted, unsigned enough) const {
  unsigned found = 0;
  for (const Slot& slot : slots()) {
    found += count_in(slot.ready, wanted.ready) + count_in(slot.jobs, wanted.jobs);
    if (found >= enough) break;
  }
  return std::min(found, enough);
}

}  // namespace weft::detail
