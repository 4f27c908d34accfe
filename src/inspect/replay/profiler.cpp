#include "weft/profiler.hpp"

#include <utility>

#include "inspect/replay/session.hpp"
#include "scheduler/hooks/observer.hpp"
#include "scheduler/job/thread.hpp"

namespace weft {

Profiler::Profiler(ProfilerOptions options) {
  using detail::profiling::Session;
  if (detail::is_simulated()) return;  // Its times would mean nothing, and its run may be abandoned.
  session_ = std::make_unique<Session>(options, Session::Marks::own);
}

Profiler::~Profiler() = default;

void Profiler::mark_frame() {
  if (session_) session_->mark_frame();
}

Profile Profiler::stop() {
  if (!session_) return {};
  detail::profiling::Recording recording = session_->read();
  session_.reset();
  return make_profile(std::move(recording));
}

Zone::Zone(const char* name) : observer_(detail::hooks.observer) {
  if (observer_ == nullptr) return;
  observer_->began(detail::this_fiber(), {.kind = detail::Unit::Kind::zone, .name = name});
}

// The fiber is looked up again, so that a zone held across a co_await spoils no more than the picture.
Zone::~Zone() {
  if (observer_ != nullptr) observer_->ended(detail::this_fiber());
}

}  // namespace weft
