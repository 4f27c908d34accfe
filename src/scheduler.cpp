// weft::Scheduler. It stands above the layers, because it connects the lower ones to the upper.
#include "weft/scheduler.hpp"

#include <utility>

#include "flow/promises.hpp"
#include "inspect/scheduler_profile.hpp"
#include "scheduler/core.hpp"
#include "weft/inspect.hpp"

namespace weft {

Scheduler::Scheduler(Config config) {
  detail::start_scheduler(std::move(config), {dump_state, detail::abandon_promises});
  detail::profiling::on_scheduler_start();
}

Scheduler::~Scheduler() {
  shutdown(Shutdown::drain);
  detail::destroy_scheduler();
}

void Scheduler::shutdown(Shutdown how) {
  detail::shut_down_scheduler(how);
  detail::profiling::on_scheduler_shutdown();
}

}  // namespace weft
