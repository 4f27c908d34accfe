#pragma once

#include "scheduler/listener.hpp"

namespace weft::detail::profiling {

/// The listener to install so that `next`, which may be null, hears everything, and with WEFT_TRACY so does
/// Tracy.
Listener* behind_tracy(Listener* next);

}  // namespace weft::detail::profiling
