// The part of a state report about jobs that wait without a fiber.
#pragma once

#include <string>

namespace weft::detail::hangs {

/// The jobs and coroutines behind unset promises, directly or not; empty if there are none. It holds
/// references to them for a while, so it may be the one to destroy a value that is set meanwhile.
std::string describe_unset_promises();

}  // namespace weft::detail::hangs
