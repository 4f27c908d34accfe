// The steps of scheduling a job, for those who need to do something between them.
#pragma once

#include "flow/completion/edges.hpp"
#include "weft/job_options.hpp"

namespace weft::detail {

/// Applies the options, and counts the job as held. If shutdown refuses it, it ends
/// `cancelled`, and this says false. `job.run` must be set.
[[nodiscard]] bool admit_job(Fiber& self, Completion& job, const JobOptions& options,
                             Completion* source = nullptr);

/// Adds the dependencies that come from the options and from `job.access_set`, which may already list some
/// uses.
void link_job(Linker& linker, Completion& job, const JobOptions& options);

/// All of it. Those who take the steps themselves call join_its_group() before they close the linker.
void submit_job(Completion& job, const JobOptions& options, Completion* source);

}  // namespace weft::detail
