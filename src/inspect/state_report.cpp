#include "inspect/state_report.hpp"

#include "scheduler/live_stats.hpp"

namespace weft {

std::string detail::describe_state(Core& core) {
  return std::to_string(gather_stats(core).parked_fibers) + " jobs are parked.";
}

std::string dump_state() {
  std::string text = "No scheduler is alive.";
  detail::visit_core([&](detail::Core& core) { text = detail::describe_state(core); });
  return text;
}

}  // namespace weft
