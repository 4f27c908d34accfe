// Priority inheritance along dependencies.
//
// Each completion knows the least urgent work that it `needs`: its own parts, and whatever it waits for. A
// wait walks backwards only where that is less urgent than the waiter, so most waits walk nowhere, and it
// leaves on each completion what that is `owed`. Work that is added later raises `needs`, walks forwards to
// those that are owed something, and lends again from there.
#pragma once

#include "scheduler/wait/lender.hpp"
#include "weft/detail/completion.hpp"

namespace weft::detail {

/// For a job that is being submitted.
inline void give_priority(Completion& job, Priority priority) {
  job.priority = priority;
  job.least_urgent_part = priority;
  job.needs = priority;
}

/// Lends to the completion, and to all that it needs.
void lend_to(Completion& awaited, Lender& lender);

/// The same for a fiber that is about to run parts of it, if the loan makes a difference.
void lend_before_waiting(Fiber& self, Completion& awaited);

/// For an edge that has been added to a job which may be waited for already. The caller keeps both alive.
void lend_across(Fiber& self, Completion& job, Completion& earlier);

/// For a job that is about to queue a part of this priority.
void note_part(Fiber& self, Completion& job, Priority priority);

/// As UpperLayers::lend_for_mutex, and its end.
void lend_for_mutex(Counted& holder, Lender& lender);
void end_loan_for_mutex(Fiber& self, Completion& job);

/// As JobHandle::set_priority().
void set_priority(Fiber& self, Completion& job, Priority priority);

}  // namespace weft::detail
