#include "inspect/record/tracy.hpp"

// TRACY_ENABLE comes from Tracy's own target. Without it the client has no code to call.
#if defined(WEFT_TRACY) && defined(TRACY_ENABLE)
#include <coroutine>
#include <cstring>
#include <exception>
#include <string>
#include <tracy/Tracy.hpp>

#include "inspect/record/event_log.hpp"
#include "inspect/record/thread_zones.hpp"

namespace weft::detail::profiling {
namespace {

/// A coroutine that runs at once, up to its first suspension.
struct HeldZone {
  struct promise_type {
    HeldZone get_return_object() { return {std::coroutine_handle<promise_type>::from_promise(*this)}; }
    std::suspend_never initial_suspend() noexcept { return {}; }
    std::suspend_always final_suspend() noexcept { return {}; }
    void return_void() {}
    void unhandled_exception() { std::terminate(); }
  };

  std::coroutine_handle<> frame;
};

// Tracy's stable way to name a zone at run time is a macro that declares a local, which copies the name and
// copes with a viewer that comes and goes. The zone lasts until this coroutine is destroyed.
HeldZone hold_zone(const char* name) {
  ZoneTransientN(zone, name, true);
  co_await std::suspend_always();
}

ThreadZones::Handle open_tracy_zone(const char* name) {
  const bool fits = std::strlen(name) <= EventLog::max_name_size;
  const HeldZone zone = hold_zone(fits ? name : std::string(name, EventLog::max_name_size).c_str());
  return reinterpret_cast<ThreadZones::Handle>(zone.frame.address());
}

void close_tracy_zone(ThreadZones::Handle zone) {
  std::coroutine_handle<>::from_address(reinterpret_cast<void*>(zone)).destroy();
}

constinit ThreadZones tracy_zones(open_tracy_zone, close_tracy_zone);

}  // namespace

Observer* behind_tracy(Observer* next) {
  tracy_zones.pass_on_to(next);
  return &tracy_zones;
}

}  // namespace weft::detail::profiling

#else

namespace weft::detail::profiling {

Observer* behind_tracy(Observer* next) { return next; }

}  // namespace weft::detail::profiling

#endif
