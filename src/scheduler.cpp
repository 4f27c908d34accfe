// weft::Scheduler. It stands above the layers, because it connects the lower ones to the upper.
#include "weft/scheduler.hpp"

#include <utility>

#include "flow/completion/lending.hpp"
#include "flow/data/resource_state.hpp"
#include "flow/job/promises.hpp"
#include "inspect/output/scheduler_profile.hpp"
#include "inspect/stall/state_report.hpp"
#include "scheduler/api/lifetime.hpp"
#include "weft/inspect.hpp"

namespace weft {

Scheduler::Scheduler(Config config) {
  detail::start_scheduler(std::move(config),
                          {dump_state, detail::hangs::describe_deadlocks, detail::abandon_promises,
                           detail::forget_finished_users, detail::lend_for_mutex});
  detail::profiling::on_scheduler_start();
}

Scheduler::~Scheduler() {
  if (detail::must_abandon_scheduler()) return;
  shutdown(Shutdown::drain);
  detail::forget_finished_users();
  detail::destroy_scheduler();
}

void Scheduler::shutdown(Shutdown how) {
  detail::shut_down_scheduler(how);
  detail::profiling::on_scheduler_shutdown();
}

}  // namespace weft
