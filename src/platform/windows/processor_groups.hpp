// Windows divides a machine into groups of at most 64 processors, and before Windows 11 it keeps all of a
// process's threads in one of them unless told otherwise.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace weft::detail::platform {

/// The mask of active processors in each group. Empty if there is only one group, or if the user has
/// confined the process to some processors.
std::vector<std::uint64_t> groups_to_spread_over();

/// The group for a pool's thread `index`. Groups fill one after another, beginning with `home`, where the
/// thread that starts the pool takes the first processor. `groups` must have an active processor.
std::size_t group_for_thread(std::span<const std::uint64_t> groups, std::size_t home, unsigned index);

}  // namespace weft::detail::platform
