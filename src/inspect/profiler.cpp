#include "weft/profiler.hpp"

#include <chrono>
#include <mutex>
#include <utility>

#include "inspect/recording.hpp"
#include "scheduler/listener.hpp"
#include "scheduler/thread.hpp"

namespace weft {

class detail::profiling::Session {
 public:
  Nanos elapsed() const { return std::chrono::nanoseconds(std::chrono::steady_clock::now() - start).count(); }

  std::chrono::steady_clock::time_point start = std::chrono::steady_clock::now();
  std::mutex mutex;
  Recording recording;
};

Profiler::Profiler(ProfilerOptions) : session_(std::make_unique<detail::profiling::Session>()) {}

Profiler::~Profiler() = default;

void Profiler::mark_frame() {
  if (!session_) return;
  const std::lock_guard lock(session_->mutex);
  session_->recording.frame_marks.push_back(session_->elapsed());
}

Profile Profiler::stop() {
  const auto session = std::move(session_);
  if (!session) return {};
  session->recording.end = session->elapsed();
  return make_profile(std::move(session->recording));
}

Zone::Zone(const char* name) : listener_(detail::seam.listener) {
  if (listener_ == nullptr) return;
  fiber_ = &detail::this_fiber();
  listener_->began(*fiber_, {.kind = detail::Unit::Kind::zone, .name = name});
}

Zone::~Zone() {
  if (listener_ != nullptr) listener_->ended(*fiber_);
}

}  // namespace weft
