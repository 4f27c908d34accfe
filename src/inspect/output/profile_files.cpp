#include "inspect/output/profile_files.hpp"

#include <cerrno>
#include <fstream>
#include <system_error>
#include <utility>

#include "inspect/output/profile_data.hpp"
#include "inspect/output/report.hpp"
#include "inspect/text/text.hpp"

namespace weft::detail::profiling {

namespace {

template <std::invocable<std::ostream&> Write>
bool write_file(std::string_view what, const std::string& path, std::string& message, Write write) {
  errno = 0;
  std::ofstream file(path, std::ios::binary);
  if (file) {
    write(file);
    file.close();
  }
  const int error = errno != 0 ? errno : EIO;
  message += file ? concat({"weft: wrote the ", what, " to ", printable(path), "\n"})
                  : concat({"weft: WEFT_PROFILE: cannot write the ", what, " to ", printable(path), ": ",
                            std::generic_category().message(error), "\n"});
  return !file.fail();
}

}  // namespace

ProfileFiles write_profile_files(Recording recording, std::string_view path) {
  if (path.ends_with(".json") || path.ends_with(".html")) path = path.substr(0, path.rfind('.'));
  const std::string stem = concat({path, path.ends_with('/') ? "profile" : ""});
  const ProfileData data(std::move(recording));

  std::string message;
  const bool has_trace = write_file("trace", concat({stem, ".json"}), message,
                                    [&](std::ostream& out) { write_trace(data.timeline, out); });
  const bool has_report = write_file("report", concat({stem, ".html"}), message,
                                     [&](std::ostream& out) { write_report(data, out); });
  return {.complete = has_trace && has_report, .message = std::move(message)};
}

}  // namespace weft::detail::profiling
