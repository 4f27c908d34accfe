#pragma once

#include "scheduler/registry/registry.hpp"
#include "weft/inspect.hpp"

namespace weft::detail {

LiveStats gather_stats(const Registry& registry);

}  // namespace weft::detail
