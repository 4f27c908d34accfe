// The profiling that a program does not ask for itself: WEFT_PROFILE, and Tracy.
#pragma once

namespace weft::detail::profiling {

void on_scheduler_start();

/// Writes the files that WEFT_PROFILE names. Later calls do nothing.
void on_scheduler_shutdown();

}  // namespace weft::detail::profiling
