// How weft reports misuse and hangs, in every kind of build.
#pragma once

#include <functional>
#include <string>

#include "weft/detail/compiler.hpp"

namespace weft {

/// One report.
struct Diagnostic {
  /// What went wrong. More kinds may follow.
  enum class Kind {
    // Fatal.
    bad_config,       ///< A setting that cannot work, or a second `Scheduler`.
    no_scheduler,     ///< Work was submitted with no `Scheduler` alive.
    no_thread_slot,   ///< A thread needs a slot, and all of `Config::external_threads` are taken.
    counter_misuse,   ///< A counter or semaphore was driven out of its range.
    lock_misuse,      ///< A lock was taken twice, or released by someone who does not hold it.
    promise_misuse,   ///< A promise was set twice, or used after being moved from.
    wait_misuse,      ///< A job waits for itself or calls `wait_all`, or a fiber was resumed twice.
    no_value,         ///< A value was read that is not there, and no exception can say so.
    graph_in_use,     ///< A graph was changed while it runs.
    resource_in_use,  ///< A resource was destroyed by a job that its unfinished users wait for.
    out_of_memory,    ///< The memory resource or the OS refused. A warning, if weft can go on.
    // Warnings.
    park_under_guard,   ///< A job parked inside a `NoParkGuard`.
    invalid_graph,      ///< A graph has a problem, or its run would deadlock, so nothing ran.
    undeclared_access,  ///< A `Tracked` was used without the declaration that makes it safe.
    spoiled_resource,   ///< A job was skipped because an earlier writer left its data half made.
    lost_failure,       ///< Work failed, and nobody ever looked.
    stall,             ///< Something has waited for `Config::stall_timeout` in a cycle, or while nothing ran.
    fibers_exhausted,  ///< Jobs cannot start, because `Config::max_fibers` are parked.
    // Fatal.
    bad_argument,  ///< An argument that cannot work, such as an overlap of 0 runs.
  };

  Kind kind = Kind::stall;
  bool fatal = false;   ///< The process aborts when the handler returns.
  std::string message;  ///< Names the jobs, the object and the way out.
};

/// Sends diagnostics to `handler`; an empty one brings back the default, which prints to stderr. The handler
/// is called on whichever thread meets the problem, perhaps on several at once. It must not throw or wait.
WEFT_API void set_diagnostic_handler(std::function<void(const Diagnostic&)> handler);

}  // namespace weft
