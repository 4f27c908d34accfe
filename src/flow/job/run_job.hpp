// Running a scheduled job whose dependencies are met.
#pragma once

#include "weft/detail/work.hpp"

namespace weft::detail {

/// What the Work of `schedule`, `async` and `then` runs.
Work* run_scheduled_job(Work& work, Fiber& self, Priority priority);

}  // namespace weft::detail
