#pragma once

#include <cstdint>

#include "weft/name.hpp"

namespace weft::detail {

struct GroupState;

/// What work takes over from the job that starts it.
struct Origin {
  GroupState* group = nullptr;
  [[no_unique_address]] Name parent = nullptr;  // Only if it has no name itself.
  bool is_shielded = false;                     // From the group's cancel(). It is still waited for.
  std::uint32_t place_in_group = 0;             // Under the group's lock.
};

}  // namespace weft::detail
