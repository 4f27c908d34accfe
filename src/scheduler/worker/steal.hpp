// Choosing a victim, and stealing from it.
#pragma once

#include "scheduler/registry/registry.hpp"

namespace weft::detail {

struct StealTerms {
  Level level;
  bool starts_jobs;  // Otherwise only ready fibers are of use.
  /// Overlooks nothing. Otherwise it looks in a few queues, and leaves alone what would be better left.
  bool is_thorough;
};

/// Null if it finds nothing. Of jobs it takes several, and queues the others as the thread's own.
Work* steal(Thread& thread, StealTerms terms);

/// Takes nothing, but says whether the thread has such work itself or could steal it, and notes where.
bool look_for_victim(Thread& thread, StealTerms terms);

void note_steal(Slot& own, const Slot& victim);

}  // namespace weft::detail
