// The text of stall reports and dump_state().
#pragma once

#include <string>

namespace weft::detail {

struct Core;

/// For a visitor of the core.
std::string describe_state(Core& core);

}  // namespace weft::detail
