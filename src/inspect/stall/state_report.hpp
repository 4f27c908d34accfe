// dump_state(), which is also the text of a stall report.
#pragma once

#include <string>

namespace weft::detail::hangs {

/// The part of dump_state() that lists cycles of waits. See UpperLayers.
std::string describe_deadlocks(bool some_wait_is_old);

}  // namespace weft::detail::hangs
