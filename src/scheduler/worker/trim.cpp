#include "scheduler/worker/trim.hpp"

#include <chrono>
#include <mutex>

#include "scheduler/hooks/hooks.hpp"
#include "scheduler/wake/wake.hpp"

namespace weft::detail {

Deadline time_to_trim(const Slot& own) {
  const Registry& registry = own.registry;
  if (is_simulated() || !(registry.fibers.has_surplus() || own.heap.has_surplus())) return never;
  return Deadline(Deadline::duration(registry.next_trim));
}

void trim_if_due(Slot& own) {
  constexpr std::chrono::seconds period{1};
  constexpr unsigned stacks_at_once = 256;  // A few milliseconds.
  Registry& registry = own.registry;
  const Deadline due = time_to_trim(own);
  if (due == never || now() < due) return;
  const std::unique_lock lock(registry.trimming, std::try_to_lock);
  if (!lock) return;

  // Other threads need not look in meanwhile.
  registry.next_trim = (now() + period).time_since_epoch().count();
  unsigned discarded = 0;
  while (discarded < stacks_at_once && registry.fibers.discard_a_stack()) ++discarded;
  if (registry.fibers.is_at_limit()) pass_the_wake_on(own);
  if (discarded == stacks_at_once) {
    registry.next_trim = due.time_since_epoch().count();
    return;
  }
  registry.fibers.age();
  if (registry.upper_layers.forget_finished_work != nullptr) registry.upper_layers.forget_finished_work();
  own.heap.trim();
}

}  // namespace weft::detail
