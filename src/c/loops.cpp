#include <array>

#include "base/hash.hpp"
#include "c/arguments.hpp"
#include "c/callback.hpp"
#include "weft/detail/loop_body.hpp"

namespace weft::detail::c {
namespace {

// C++ keeps a history for each type of body. Here all have one type, so it goes by the function's address.
constexpr unsigned history_bits = 8;
constinit std::array<LoopHistory, 1U << history_bits> loop_histories;

struct RangeBody : LoopBody {
  static bool run_piece(LoopBody& erased, Range range, const unsigned& slot) noexcept {
    auto& self = static_cast<RangeBody&>(erased);
    const std::size_t end = range.end == self.whole_ranges ? self.count : range.end;
    return self.exception.guard([&] { self.body(range.begin, end, slot, self.context); });
  }

  weft_loop_body body;
  void* context;
  std::size_t count;
  std::size_t whole_ranges;  // The items that fill whole ranges. The last of those takes the rest too.
  FirstException exception = {};
};

}  // namespace

void run_ranges(const char* name, std::size_t count, std::size_t min_range, weft_loop_body body,
                void* context) {
  LoopHistory& history = loop_histories[hash_address(reinterpret_cast<const void*>(body), history_bits)];
  const std::size_t whole_ranges = min_range > 1 && count > min_range ? count - count % min_range : count;
  RangeBody erased{{RangeBody::run_piece, &history, true}, body, context, count, whole_ranges};
  run_loop(erased, whole_ranges, 0, {.name = name, .grain = min_range});
  erased.exception.rethrow();
}

}  // namespace weft::detail::c

weft_status weft_parallel_for(const char* name, size_t count, size_t min_range, weft_loop_body body,
                              void* context) {
  using namespace weft::detail::c;
  return guarded(__func__, [&]() -> weft_status {
    if (body == nullptr) return refuse_null("body");
    if (const weft_status error = require_scheduler()) return error;
    if (const weft_status error = require_able_to_wait(nullptr)) return error;
    run_ranges(lasting_name(name), count, min_range, body, context);
    return WEFT_OK;
  });
}
