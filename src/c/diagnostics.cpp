#include "weft/diagnostics.hpp"

#include <algorithm>
#include <cstring>
#include <numeric>

#include "c/arguments.hpp"
#include "weft/inspect.hpp"

namespace weft::detail::c {
namespace {

// C's numbers never change, whatever becomes of the enum.
weft_diagnostic_kind kind_of(const Diagnostic& diagnostic) {
  using Kind = Diagnostic::Kind;
  switch (diagnostic.kind) {
    case Kind::stall: return WEFT_DIAGNOSTIC_STALL;
    case Kind::lost_failure: return WEFT_DIAGNOSTIC_LOST_FAILURE;
    case Kind::spoiled_resource: return WEFT_DIAGNOSTIC_SPOILED_RESOURCE;
    case Kind::invalid_graph: return WEFT_DIAGNOSTIC_INVALID_GRAPH;
    case Kind::fibers_exhausted: return WEFT_DIAGNOSTIC_FIBERS_EXHAUSTED;
    case Kind::out_of_memory: return WEFT_DIAGNOSTIC_OUT_OF_MEMORY;
    case Kind::resource_in_use: return WEFT_DIAGNOSTIC_RESOURCE_IN_USE;
    default: return WEFT_DIAGNOSTIC_OTHER;
  }
}

}  // namespace
}  // namespace weft::detail::c

using namespace weft::detail::c;

weft_status weft_set_diagnostic_handler(weft_diagnostic_handler handler, void* context) {
  return guarded(__func__, [&] {
    const auto forward = [handler, context](const weft::Diagnostic& diagnostic) {
      handler(kind_of(diagnostic), diagnostic.fatal ? 1 : 0, diagnostic.message.c_str(), context);
    };
    handler != nullptr ? weft::set_diagnostic_handler(forward) : weft::set_diagnostic_handler({});
    return WEFT_OK;
  });
}

weft_status weft_dump_state(char** text) {
  return giving(__func__, text, "text", [](char*& out) { return give_text(weft::dump_state(), out); });
}

weft_status weft_live_stats(weft_stats* stats) {
  return guarded(__func__, [&]() -> weft_status {
    if (stats == nullptr) return refuse_null("stats");
    if (const weft_status error = check_size(stats->size)) return error;
    const weft::LiveStats live = weft::live_stats();
    const weft_stats known{.size = stats->size,
                           .workers = live.workers,
                           .sleeping_workers = live.sleeping_workers,
                           .fibers = live.fibers,
                           .parked_fibers = live.parked_fibers,
                           .queued = std::reduce(live.queued.begin(), live.queued.end()),
                           .jobs_run = live.jobs_run,
                           .steals = live.steals,
                           .parks = live.parks,
                           .wakeups = live.wakeups};
    std::memset(stats, 0, known.size);
    std::memcpy(stats, &known, std::min(known.size, sizeof(known)));
    return WEFT_OK;
  });
}
