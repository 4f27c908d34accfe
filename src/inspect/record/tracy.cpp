#include "inspect/record/tracy.hpp"

#if defined(WEFT_TRACY)
#include <tracy/TracyC.h>

#include <algorithm>
#include <bit>
#include <cstring>

#include "inspect/record/event_log.hpp"
#include "inspect/record/thread_zones.hpp"
#endif

namespace weft::detail::profiling {

#if defined(WEFT_TRACY)
namespace {

// An allocated source location carries a copy of the name, which may be gone before Tracy sends it.
ThreadZones::Handle open_tracy_zone(const char* name) {
  const std::size_t size = std::min(std::strlen(name), EventLog::max_name_size);
  const std::uint64_t location = ___tracy_alloc_srcloc_name(0, "weft", 4, name, size, name, size, 0);
  return std::bit_cast<ThreadZones::Handle>(___tracy_emit_zone_begin_alloc(location, 1));
}

void close_tracy_zone(ThreadZones::Handle zone) {
  ___tracy_emit_zone_end(std::bit_cast<TracyCZoneCtx>(zone));
}

constinit ThreadZones tracy_zones(open_tracy_zone, close_tracy_zone);

}  // namespace

Observer* behind_tracy(Observer* next) {
  tracy_zones.pass_on_to(next);
  return &tracy_zones;
}
#else
Observer* behind_tracy(Observer* next) { return next; }
#endif

}  // namespace weft::detail::profiling
