// Deciding where a loop is run.
#include <algorithm>
#include <string>

#include "base/report.hpp"
#include "parallel/fork_join.hpp"
#include "parallel/shared_loop.hpp"
#include "weft/algorithms.hpp"

namespace weft {
namespace detail {

WEFT_NOINLINE void run_loop(LoopBody& body, std::size_t count, std::size_t chunks,
                            const LoopOptions& options) {
  if (count == 0) return;
  Fiber& self = this_fiber_on_entry();
  const Forked forked(self);
  const Priority own_priority = self.current->priority;
  self.current->priority = options.priority.value_or(own_priority);
  const Level level = options.priority ? level_of(*options.priority) : level_for_forks(self);

  const Pieces pieces(body, count, chunks, options);
  const auto run = [&](Fiber& fiber, bool may_offer) {
    if (body.takes_slot && fiber.slot == outline.slots)
      EnterGuard(fiber, EnterGuard::Need::own_slot)
          .slot_or_abort("tell a loop's body its slot, after shutdown");
    if (may_offer && pieces.all().size() > 1) return run_shared(fiber, pieces, pieces.all(), level);
    pieces.run(fiber, pieces.all());
  };
  tell_observer([&](Observer& observer) { observer.submitted(self, &body); });
  is_inside(self, level) ? run(self, outline.workers != 0)
                         : call_from_outside(self, level, options.name, run);
  report_awaited(WaitReason::Kind::loop, &body);
  self.current->priority = own_priority;
}

void abort_short_output(std::size_t input_size, std::size_t output_size) {
  abort_with(Misuse::no_value,
             {describe(this_fiber().current->job), " calls parallel_scan with ", std::to_string(input_size),
              " inputs and room for ", std::to_string(output_size), " outputs. Resize the output first."});
}

}  // namespace detail

std::size_t chunk_count(std::size_t count, std::size_t grain) {
  constexpr std::size_t chunks_per_thread = 4;
  return std::min(detail::reproducible_chunks(count, grain),
                  chunks_per_thread * (detail::outline.workers + 1));
}

}  // namespace weft
