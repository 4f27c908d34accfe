// dump_state(), which is also the text of a stall report.
#pragma once

#include <string>

namespace weft::detail::hangs {

/// The part of dump_state() that lists cycles of waits. Empty if there is none.
std::string describe_deadlocks();

}  // namespace weft::detail::hangs
