// Deciding how a loop is run: where, in what pieces, and whether help is worth asking for.
#include <algorithm>
#include <cmath>
#include <string>
#include <utility>

#include "base/report.hpp"
#include "parallel/offer.hpp"
#include "parallel/shared_loop.hpp"
#include "scheduler/core.hpp"
#include "scheduler/lease.hpp"
#include "scheduler/wait.hpp"
#include "weft/algorithms.hpp"

namespace weft {
namespace detail {
namespace {

constexpr Nanoseconds worth_a_helper = 1'000;  // Less, and it is over before one could arrive.
constexpr Nanoseconds short_loop = 20'000;     // Less, and no busy thread is likely to come free in time.
constexpr Nanoseconds worth_sharing_a_core = 500'000;  // Less, and the OS's switches cost too much of it.
// Taking a piece costs 10 to 40 ns, and stealing one a few cache misses.
constexpr Nanoseconds shortest_piece = 1'500;
constexpr Nanoseconds longest_piece = 10'000;          // More urgent work waits for the end of one.
constexpr std::uint32_t pieces_per_thread = 2048;      // So many, in case the cost sits in a few items.
constexpr std::uint32_t fewest_pieces_per_thread = 4;  // In case the last call was a poor guide.

// Threads beyond the cores only help a body that blocks, and such a loop is long.
std::uint32_t threads_worth_using(const Settings& settings, Nanoseconds expected) {
  const auto all = static_cast<float>(settings.worker_count + 1);
  const auto fewest = static_cast<float>(std::max(settings.concurrency, 2U));
  return static_cast<std::uint32_t>(expected == 0 ? all
                                                  : std::clamp(expected / worth_sharing_a_core, fewest, all));
}

/// `expected` is what all of the loop should take on one thread, or 0 if that is not known.
Sharing plan_sharing(const Settings& settings, Units all, Units left, Nanoseconds expected, Priority band) {
  const std::uint32_t threads = threads_worth_using(settings, expected);
  const std::uint32_t most_parts = std::min(threads, left.size());
  if (expected == 0) return {most_parts, left.size() / (pieces_per_thread * threads) + 1, band};

  const Nanoseconds piece_time =
      std::clamp(expected / static_cast<float>(pieces_per_thread * threads), shortest_piece, longest_piece);
  const auto piece_size =
      static_cast<std::uint32_t>(static_cast<float>(all.size()) * std::min(piece_time / expected, 1.0F));
  const auto parts =
      static_cast<std::uint32_t>(std::clamp(expected / worth_a_helper, 2.0F, static_cast<float>(most_parts)));
  return {parts, std::max(std::min(piece_size, all.size() / (fewest_pieces_per_thread * threads)), 1U), band};
}

// A short loop runs with no atomics at all while nobody could help, or help would come too late. It looks up
// between quarters, in case either has changed. Returns what is left.
Units run_alone_while_best(Fiber& self, const Pieces& pieces, Nanoseconds expected,
                           const Stopwatch& stopwatch) {
  Units left = pieces.all();
  if (expected == 0 || expected > short_loop) return left;
  // The helper of the last loop is not idle yet, but is about to be. Being shared makes a tiny loop look
  // larger, so it must not be shared for that reason alone.
  if (expected > 4 * worth_a_helper && self.thread->slot->last_loop_was_helped) return left;
  const std::uint32_t quarter = (left.size() + 3) / 4;
  for (bool started = false; left.size() != 0; started = true) {
    if (self.thread->slot->core.has_idle_core() &&
        (expected > worth_a_helper || (started && stopwatch.elapsed() > 2 * worth_a_helper))) {
      break;
    }
    if (!pieces.run(self, left.cut_front(quarter))) return {};
  }
  return left;
}

// Stored only when it has really changed, because many threads may be running the same body.
void remember_cost(const Pieces& pieces, Nanoseconds total) {
  Relaxed<float>& known = *pieces.body().item_cost;
  const float cost = std::max(total, 1.0F) / static_cast<float>(pieces.item_count());
  if (std::abs(cost - known) > 0.25F * known) known = cost;
}

void run_with_slot(Fiber& self, const Pieces& pieces, Priority band) {
  tell_listener([&](Listener& listener) { listener.submitted(self, &pieces.body()); });
  if (pieces.all().size() == 1 || outline.workers == 0) {
    pieces.run(self, pieces.all());
    return;
  }
  const Nanoseconds expected =
      is_simulated() ? 0 : *pieces.body().item_cost * static_cast<float>(pieces.item_count());
  const Stopwatch stopwatch;
  const Units left = run_alone_while_best(self, pieces, expected, stopwatch);
  unsigned threads = 1;
  if (left.size() > 1) {
    const bool guessed_wrong = left.begin != 0 && expected <= worth_a_helper;
    threads = run_shared(self, pieces, left,
                         plan_sharing(self.thread->slot->core.settings, pieces.all(), left,
                                      guessed_wrong ? 0 : expected, band));
  } else if (left.size() == 1) {
    pieces.run(self, left);
  }
  self.thread->slot->last_loop_was_helped = threads > 1;
  remember_cost(pieces, stopwatch.elapsed() * static_cast<float>(threads));
}

void run_where_allowed(Fiber& self, const Pieces& pieces, Priority band) {
  const bool is_barred = band == Priority::background && self.band != band && outline.workers != 0;
  if (is_barred && self.pins != 0 && self.thread->is_worker) [[unlikely]] {
    const BorrowedTurn turn(self);
    const Lease lease(self);
    run_with_slot(self, pieces, band);
    return;
  }
  if (const Lease lease(self, Lease::Need::own_slot); lease && !is_barred) {
    run_with_slot(self, pieces, band);
    return;
  }
  if (run_elsewhere(self, band, pieces.name(), [&](Fiber& helper) { run_with_slot(helper, pieces, band); }))
    return;
  const Lease lease(self, Lease::Need::own_slot);
  if (pieces.body().takes_slot) lease.slot_or_abort("tell a loop's body its slot, after shutdown");
  if (!lease) self.slot = outline.slots;
  pieces.run(self, pieces.all());
}

}  // namespace

WEFT_NOINLINE void run_loop(LoopBody& body, std::size_t count, std::size_t chunks,
                            const LoopOptions& options) {
  if (count == 0) return;
  Fiber& self = this_fiber_on_entry();
  const Forked forked(self);
  const Priority band = options.priority.value_or(band_for_pieces(self));
  const Priority own_priority =
      std::exchange(self.frame->priority, options.priority.value_or(self.frame->priority));
  run_where_allowed(self, Pieces(body, count, chunks, options), band);
  self.frame->priority = own_priority;
}

void abort_short_output(std::size_t input_size, std::size_t output_size) {
  abort_with(Misuse::no_value,
             {describe(this_fiber().frame->job), " calls parallel_scan with ", std::to_string(input_size),
              " inputs and room for ", std::to_string(output_size), " outputs. Resize the output first."});
}

}  // namespace detail

std::size_t chunk_count(std::size_t count, std::size_t grain) {
  constexpr std::size_t chunks_per_thread = 4;
  return std::min(detail::reproducible_chunks(count, grain),
                  chunks_per_thread * (detail::outline.workers + 1));
}

}  // namespace weft
