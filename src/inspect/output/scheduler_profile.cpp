#include "inspect/output/scheduler_profile.hpp"

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <memory>
#include <string>
#include <utility>

#include "inspect/debugger/layout.hpp"
#include "inspect/output/profile_files.hpp"
#include "inspect/replay/session.hpp"
#include "scheduler/hooks/hooks.hpp"

namespace weft::detail::profiling {
namespace {

struct RequestedProfile {
  std::string path;
  Session session{{}, Session::Marks::everyones};
};

constinit std::atomic<RequestedProfile*> requested_profile{nullptr};

}  // namespace

void on_scheduler_start() {
  keep_debug_layout();
  if (is_simulated()) return;  // Each of a thousand runs would write its files over the last one's.
  Session::note_scheduler();
  const char* const path = std::getenv("WEFT_PROFILE");
  if (path != nullptr && *path != '\0') requested_profile = new RequestedProfile{path};
}

void on_scheduler_shutdown() {
  std::unique_ptr<RequestedProfile> profile(requested_profile.exchange(nullptr));
  if (!profile) return;
  Recording recording = profile->session.read();
  const std::string path = std::move(profile->path);
  profile.reset();
  std::fputs(write_profile_files(std::move(recording), path).message.c_str(), stderr);
}

}  // namespace weft::detail::profiling
