// Noticing that nothing moves. No thread is set aside for it: threads that are asleep in a wait, and the last
// worker to fall asleep while work is unfinished, look up now and then. They never look for work, so these
// time-outs cannot hide a lost wake-up.
#pragma once

#include "scheduler/settings.hpp"
#include "scheduler/thread.hpp"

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
  Deadline next_look_;
  bool has_looked_ = false;
};

/// For a new scheduler, before it can be visited.
void reset_stall_watch(const Settings& settings);

}  // namespace weft::detail
