// Running a scheduled job whose dependencies are met.
#pragma once

#include "flow/completion/edges.hpp"
#include "weft/detail/work.hpp"

namespace weft::detail {

/// What the Work of `schedule`, `async` and `then` runs.
Work* run_scheduled_job(Work& work, Fiber& self, Priority priority);

/// Makes a job that has started wait for `awaited` as for a dependency. The caller closes the linker.
Linker hold_until_finished(Fiber& self, Completion& job, Completion& awaited, Waiting role);

}  // namespace weft::detail
