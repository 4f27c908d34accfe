#pragma once

#include "scheduler/hooks/observer.hpp"

namespace weft::detail::profiling {

/// The observer to install so that `next`, which may be null, hears everything, and with WEFT_TRACY so does
/// Tracy.
Observer* behind_tracy(Observer* next);

}  // namespace weft::detail::profiling
