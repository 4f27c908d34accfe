// Parallel loops.
//
// The pieces of a loop are part of its caller, not jobs of their own. They may borrow the caller's locals and
// declared data, and `this_job` in them means the caller. They may run one after another, so they must not
// wait for each other. After an exception the unstarted ones are skipped, and the first exception is
// rethrown.
#pragma once

#include <cstddef>

#include "weft/detail/loop_body.hpp"
#include "weft/loop_options.hpp"

namespace weft {
inline namespace WEFT_EXCEPTION_MODE {

/// Visits each index below `count` once, on many threads at once, and returns when all are done. `body` is
/// `body(size_t i)`, `body(size_t i, unsigned slot)` or `body(Range)`. A negative count is empty.
template <detail::LoopCount Count, class Body>
void parallel_for(Count count, const LoopOptions& options, Body&& body) {
  static_assert(detail::ForBody<Body>,
                "weft: a loop body takes (size_t index), (size_t index, unsigned slot) or (weft::Range)");
  if constexpr (detail::ForBody<Body>) {
    const std::size_t size = detail::to_size(count);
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
