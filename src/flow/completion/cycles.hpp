// Refusing an edge that would close a cycle. Only an edge that leads to a job which already exists can.
#pragma once

#include "base/function_ref.hpp"
#include "weft/detail/completion.hpp"

namespace weft::detail {

/// Calls `add_edge`, unless `earlier` already depends on `later`. Says whether it did.
bool unless_cyclic(Completion& earlier, Completion& later, FunctionRef<void()> add_edge);

/// For such an edge that has been added without asking.
void note_late_edge(Completion& earlier, Completion& later);

}  // namespace weft::detail
