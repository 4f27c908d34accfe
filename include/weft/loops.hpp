// Parallel loops.
//
// The pieces of a loop are part of its caller, not jobs of their own. They may borrow the caller's locals and
// declared data, and `this_job` in them means the caller. They may run one after another, so they must not
// wait for each other. After an exception the unstarted ones are skipped, and the first exception is
// rethrown.
#pragma once

#include <cstddef>

#include "weft/detail/loop_body.hpp"
#include "weft/detail/loop_checks.hpp"
#include "weft/loop_options.hpp"

namespace weft {
inline namespace WEFT_EXCEPTION_MODE {

/// Visits each index below `count` once, on many threads at once, and returns when all are done. `body` is
/// `body(size_t i)`, `body(size_t i, unsigned slot)` or `body(Range)`. A negative count is empty. An index
/// of a narrower type will do if it can hold every index; otherwise that is `no_value`.
template <detail::LoopCount Count, class Body>
void parallel_for(Count count, const LoopOptions& options, Body&& body) {
  static_assert(detail::ForBody<Body>,
                "weft: a loop body takes (size_t index), (size_t index, unsigned slot) or (weft::Range)");
  if constexpr (detail::ForBody<Body>) {
    static_assert(!detail::looks_like_begin_and_end<detail::Unwrapped<Body>>(),
                  "weft: for a begin and an end write (weft::Range range), and for an index and a slot write "
                  "(size_t index, unsigned slot)");
    static_assert(!detail::loop_body_gives_task<Body>(),
                  "weft: a loop never runs a Task that its body returns, so collect the tasks and await "
                  "weft::when_all");
    const std::size_t size = detail::to_size(count);
    detail::check_index_width<detail::Unwrapped<Body>>(size);
    detail::run_typed_loop(body, size, options.fixed_chunks ? chunk_count(size, options.grain) : 0, options);
  }
}

/// The same, with default options.
template <detail::LoopCount Count, class Body>
void parallel_for(Count count, Body&& body) {
  parallel_for(count, LoopOptions{}, body);
}

}  // namespace WEFT_EXCEPTION_MODE
}  // namespace weft
