// The files that WEFT_PROFILE asks for.
#pragma once

#include <string>
#include <string_view>

#include "inspect/replay/recording.hpp"

namespace weft::detail::profiling {

struct ProfileFiles {
  bool complete = false;
  std::string message;  // For stderr: a line for each file, saying where it is or what is wrong.
};

/// Writes `path`.json and `path`.html; if `path` ends in either, that ending is taken off first. A file that
/// cannot be written is only reported.
ProfileFiles write_profile_files(Recording recording, std::string_view path);

}  // namespace weft::detail::profiling
