#pragma once

#include <cstdio>
#include <cstdlib>

namespace weft::detail::platform {

/// For an OS failure that leaves no way to go on. This layer lies beneath the diagnostic handler.
[[noreturn]] inline void fatal(const char* message) {
  std::fprintf(stderr, "weft: %s\n", message);
  std::abort();
}

}  // namespace weft::detail::platform
