#pragma once

#include <optional>
#include <string>

namespace weft::detail::platform {

/// The tightest CPU quota on this process's control group and those above it, in cores, rounded up. Knows
/// both versions of cgroups. `root` is put before every path, so that tests can supply the files.
std::optional<unsigned> cpu_quota(const std::string& root = "");

}  // namespace weft::detail::platform
