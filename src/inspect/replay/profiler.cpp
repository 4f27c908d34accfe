#include "weft/profiler.hpp"

#include <utility>

#include "inspect/record/recorder.hpp"
#include "inspect/replay/session.hpp"
#include "scheduler/hooks/observer.hpp"
#include "scheduler/job/thread.hpp"
#include "weft/intern.hpp"

namespace weft {

Profiler::Profiler(ProfilerOptions options) {
  using namespace detail::profiling;
  if (detail::is_simulated()) return;  // Its times would mean nothing, and its run may be abandoned.
  if (options.frame_budget.count() > 0) hitches_ = std::make_unique<Hitches>(options.max_hitches);
  session_ = std::make_unique<Session>(options, Session::Marks::own, hitches_.get());
}

Profiler::~Profiler() = default;

void Profiler::mark_frame() {
  if (session_) session_->mark_frame();
}

Profile Profiler::snapshot() const { return session_ ? make_profile(session_->read()) : Profile(); }

std::vector<Profile> Profiler::take_hitches() {
  std::vector<Profile> profiles;
  if (!hitches_) return profiles;
  for (detail::profiling::Tape& tape : hitches_->take())
    profiles.push_back(make_profile(replay(std::move(tape))));
  return profiles;
}

Profile Profiler::stop() {
  if (!session_) return {};
  session_->keep_last_hitch();
  detail::profiling::Recording recording = session_->read();
  session_.reset();
  return make_profile(std::move(recording));
}

Zone::Zone(const char* name) : Zone(name, false) {}

Zone::Zone(const char* name, bool is_idle) : observer_(detail::hooks.observer) {
  if (observer_ == nullptr) return;
  observer_->began(detail::this_fiber(), {.kind = detail::Unit::Kind::zone, .name = name, .idle = is_idle});
}

// The fiber is looked up again, so that a zone held across a co_await spoils no more than the picture.
Zone::~Zone() {
  if (observer_ != nullptr) observer_->ended(detail::this_fiber());
}

void set_thread_name(std::string_view name) {
  detail::this_fiber().thread->name = intern(name);
  if (detail::hooks.observer.load() != nullptr && !detail::is_simulated()) detail::profiling::record_usage();
}

}  // namespace weft
