// A loop's body with its type erased, so that the library can run it.
#pragma once

#include <concepts>
#include <cstddef>
#include <type_traits>

#include "weft/detail/first_exception.hpp"
#include "weft/detail/relaxed.hpp"
#include "weft/loop_options.hpp"

namespace weft::detail {

/// What recent loops with one type of body have cost, in nanoseconds. They may have been other loops
/// altogether.
struct LoopHistory {
  Relaxed<float> time{1e9F};  // From start to end.
  Relaxed<float> item_time;   // 0 until it is known.
};

struct LoopBody {
  /// False once any piece has thrown. `slot` stays right when the body waits.
  bool (*run)(LoopBody& self, Range range, const unsigned& slot) noexcept;

  LoopHistory* history;
  bool takes_slot;
};

/// With `chunks` above 0, the pieces are that many even parts.
WEFT_API void run_loop(LoopBody& body, std::size_t count, std::size_t chunks, const LoopOptions& options);

template <class Count>
concept LoopCount = std::integral<Count> && !std::same_as<Count, bool>;

template <LoopCount Count>
constexpr std::size_t to_size(Count count) {
  return count > 0 ? static_cast<std::size_t>(count) : 0;
}

// In this order, so that a generic lambda is only ever tried with an index.
template <class Body>
concept ForBody = std::invocable<Body&, std::size_t> || std::invocable<Body&, std::size_t, unsigned> ||
                  std::invocable<Body&, Range>;

template <class Body>
concept SlotBody = !std::invocable<Body&, std::size_t> && std::invocable<Body&, std::size_t, unsigned>;

// check_index_width() has made sure that every index fits.
WEFT_BEGIN_USER_CONVERSIONS
template <ForBody Body>
WEFT_ALWAYS_INLINE void call_for_range(Body& body, Range range, const unsigned& slot) {
  if constexpr (std::invocable<Body&, std::size_t>) {
    for (std::size_t i = range.begin; i != range.end; ++i) body(std::size_t{i});
  } else if constexpr (std::invocable<Body&, std::size_t, unsigned>) {
    for (std::size_t i = range.begin; i != range.end; ++i) body(std::size_t{i}, unsigned{slot});
  } else {
    body(range);
  }
}
WEFT_END_USER_CONVERSIONS

inline namespace WEFT_EXCEPTION_MODE {

template <ForBody Body>
class TypedLoopBody : LoopBody {
 public:
  static void run_all(Body& body, std::size_t count, std::size_t chunks, const LoopOptions& options) {
    static constinit LoopHistory history_of_this_body;
    TypedLoopBody erased(body, history_of_this_body);
    run_loop(erased, count, chunks, options);
    erased.exception_.rethrow();
  }

 private:
  TypedLoopBody(Body& body, LoopHistory& past) : LoopBody{run_piece, &past, SlotBody<Body>}, body_(body) {}

  static bool run_piece(LoopBody& erased, Range range, const unsigned& slot) noexcept {
    auto& self = static_cast<TypedLoopBody&>(erased);
    return self.exception_.guard([&self, range, &slot] { call_for_range(self.body_, range, slot); });
  }

  Body& body_;
  FirstException exception_;
};

template <ForBody Body>
void run_typed_loop(Body& body, std::size_t count, std::size_t chunks, const LoopOptions& options) {
  TypedLoopBody<Body>::run_all(body, count, chunks, options);
}

}  // namespace WEFT_EXCEPTION_MODE
}  // namespace weft::detail
