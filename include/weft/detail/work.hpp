#pragma once

#include <cstdint>

#include "weft/detail/relaxed.hpp"
#include "weft/priority.hpp"

namespace weft::detail {

struct Fiber;

/// What a wait can be for, and what cannot end before its members have: a job, a scope, a graph or a loop.
struct JobGroup {
  enum class Type : std::uint8_t { other, completion, graph };

  /// Its members run at this priority or a more urgent one. See scheduler/wait/lender.hpp.
  Relaxed<Priority> lent{Priority::background};
  Type type = Type::other;
  Relaxed<bool> has_overflowed;  // A member may be in a deque's overflow list.
};

/// Whatever a run queue can hold: the head of a job's record, or a fiber that is ready to go on.
struct Work {
  /// Does the work on `fiber`. May return one successor of the same priority, which has become ready and is
  /// not queued: the caller runs it or queues it.
  using Run = Work* (*)(Work& self, Fiber& fiber, Priority priority);

  Run run = nullptr;  // Null for a fiber.
  JobGroup* group = nullptr;
  Work* next = nullptr;  // While it is in a list.
  Work* previous = nullptr;
  Relaxed<const void*> overflow_of = nullptr;  // The deque's overflow list, or the ReadyList, that it is in.
};

}  // namespace weft::detail
