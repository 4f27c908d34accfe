// The command line that the examples share.
#pragma once

#include <cstdio>
#include <cstdlib>
#include <string_view>

/// Whether the program was given `--quick`, which asks for a short run. Any other argument ends it.
inline bool wants_quick_run(int argc, char** argv) {
  if (argc == 1) return false;
  if (argc == 2 && std::string_view(argv[1]) == "--quick") return true;
  std::fprintf(stderr, "usage: %s [--quick]\n", argv[0]);
  std::exit(2);
}
