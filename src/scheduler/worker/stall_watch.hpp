// Noticing a standstill or a deadlock. No thread is set aside for it: whichever is between two jobs, or
// asleep while work is unfinished, looks when it is time. None looks for work then, so these time-outs cannot
// hide a lost wake-up.
#pragma once

#include <cstdint>

#include "scheduler/job/thread.hpp"
#include "scheduler/registry/settings.hpp"

namespace weft::detail {

/// A thread's sleep, which may take several parks.
class Doze {
 public:
  Doze(Thread& thread, bool watches_for_stalls);
  Doze(const Doze&) = delete;
  Doze& operator=(const Doze&) = delete;
  ~Doze();

  /// Parks once. False if `deadline` has passed.
  bool until(Deadline deadline);

 private:
  Thread& thread_;
  const bool watches_;
  bool has_looked_ = false;
};

/// Looks, if it is time to. For a thread between two jobs.
void watch_while_busy(Thread& thread);

/// How often anyone has looked. It dates a wait.
inline constinit Relaxed<unsigned> stall_looks;

/// For a new scheduler, before it can be visited.
void reset_stall_watch(const Settings& settings);

}  // namespace weft::detail
