#pragma once

#include "scheduler/core.hpp"
#include "weft/inspect.hpp"

namespace weft::detail {

LiveStats gather_stats(const Core& core);

}  // namespace weft::detail
