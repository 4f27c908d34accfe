#include <algorithm>
#include <cerrno>
#include <chrono>
#include <deque>
#include <filesystem>
#include <fstream>
#include <memory>
#include <mutex>
#include <sstream>
#include <string>
#include <system_error>
#include <variant>

#include "c/arguments.hpp"
#include "weft/detail/memory.hpp"
#include "weft/profiler.hpp"

// NOLINTBEGIN(readability-identifier-naming): C's names.
struct weft_profiler : weft::Profiler {
  using Profiler::Profiler;

  std::mutex mutex;
  std::deque<weft::Profile> hitches;  // Taken from the Profiler, and not yet given out.
};

struct weft_profile : weft::Profile {};

struct weft_zone : std::variant<weft::Zone, weft::IdleZone> {
  using variant::variant;
};
// NOLINTEND(readability-identifier-naming)

namespace weft::detail::c {
namespace {

weft_status check_profile(const weft_profile* profile, weft_profile_format format) {
  if (profile == nullptr) return refuse_null("profile");
  if (format >= WEFT_PROFILE_SUMMARY && format <= WEFT_PROFILE_REPORT) return WEFT_OK;
  return refuse_value("format", format, "one of WEFT_PROFILE_*");
}

void write_profile(const Profile& profile, weft_profile_format format, std::ostream& out) {
  if (format == WEFT_PROFILE_SUMMARY) out << profile.summary();
  if (format == WEFT_PROFILE_TRACE) profile.write_trace(out);
  if (format == WEFT_PROFILE_REPORT) profile.write_report(out);
}

template <class Kind>
weft_zone* begin_zone(const char* call, const char* name) {
  weft_zone* zone = nullptr;
  guarded(call, [&] {
    zone = &make_pooled<weft_zone>(std::in_place_type<Kind>, lasting_name(name));
    return WEFT_OK;
  });
  return zone;
}

}  // namespace
}  // namespace weft::detail::c

using namespace weft::detail::c;

weft_status weft_profiler_start(const weft_profiler_options* options, weft_profiler** profiler) {
  return giving(__func__, profiler, "profiler", [&](weft_profiler*& made) -> weft_status {
    const Sized given(options);
    if (const weft_status error = given.status()) return error;
    weft::ProfilerOptions settings;
    if (given->bytes_per_thread != 0) settings.bytes_per_thread = given->bytes_per_thread;
    settings.frame_budget = std::chrono::nanoseconds(std::min<uint64_t>(given->frame_budget_ns, INT64_MAX));
    made = new weft_profiler(settings);
    return WEFT_OK;
  });
}

void weft_profiler_mark_frame(weft_profiler* profiler) {
  guarded(__func__, [&] {
    if (profiler != nullptr) profiler->mark_frame();
    return WEFT_OK;
  });
}

weft_status weft_profiler_snapshot(weft_profiler* profiler, weft_profile** profile) {
  return giving(__func__, profile, "profile", [&](weft_profile*& made) -> weft_status {
    if (profiler == nullptr) return refuse_null("profiler");
    made = new weft_profile{profiler->snapshot()};
    return WEFT_OK;
  });
}

weft_status weft_profiler_take_hitch(weft_profiler* profiler, weft_profile** profile) {
  return giving(__func__, profile, "profile", [&](weft_profile*& made) -> weft_status {
    if (profiler == nullptr) return refuse_null("profiler");
    const std::lock_guard lock(profiler->mutex);
    if (profiler->hitches.empty())
      std::ranges::move(profiler->take_hitches(), std::back_inserter(profiler->hitches));
    if (profiler->hitches.empty()) return WEFT_OK;
    made = new weft_profile{std::move(profiler->hitches.front())};
    profiler->hitches.pop_front();
    return WEFT_OK;
  });
}

weft_status weft_profiler_stop(weft_profiler* profiler, weft_profile** profile) {
  return guarded(__func__, [&]() -> weft_status {
    const std::unique_ptr<weft_profiler> owned(profiler);
    if (profile == nullptr) return WEFT_OK;
    *profile = nullptr;
    if (profiler == nullptr) return refuse_null("profiler");
    *profile = new weft_profile{profiler->stop()};
    return WEFT_OK;
  });
}

weft_status weft_profile_text(const weft_profile* profile, weft_profile_format format, char** text) {
  return giving(__func__, text, "text", [&](char*& out) {
    if (const weft_status error = check_profile(profile, format)) return error;
    std::ostringstream stream;
    write_profile(*profile, format, stream);
    if (!stream) return explain(WEFT_ERROR_SYSTEM, {"there is no memory for the text."});
    return give_text(std::move(stream).str(), out);
  });
}

weft_status weft_profile_save(const weft_profile* profile, weft_profile_format format, const char* path) {
  return guarded(__func__, [&]() -> weft_status {
    if (const weft_status error = check_profile(profile, format)) return error;
    if (path == nullptr) return refuse_null("path");
    const std::string_view bytes = path;
    errno = 0;
    std::ofstream file(std::filesystem::path(std::u8string(bytes.begin(), bytes.end())), std::ios::binary);
    if (file) {
      write_profile(*profile, format, file);
      file.close();
    }
    if (file) return WEFT_OK;
    const std::string why = std::generic_category().message(errno != 0 ? errno : EIO);
    return explain(WEFT_ERROR_SYSTEM, {"cannot write ", path, ": ", why});
  });
}

void weft_profile_destroy(weft_profile* profile) { delete profile; }

weft_zone* weft_zone_begin(const char* name) { return begin_zone<weft::Zone>(__func__, name); }

weft_zone* weft_idle_zone_begin(const char* name) { return begin_zone<weft::IdleZone>(__func__, name); }

void weft_zone_end(weft_zone* zone) {
  if (zone != nullptr) weft::detail::destroy_pooled(*zone);
}

weft_status weft_set_thread_name(const char* name) {
  return guarded(__func__, [&]() -> weft_status {
    if (name == nullptr) return refuse_null("name");
    weft::set_thread_name(name);
    return WEFT_OK;
  });
}
