// combine, when_all and when_any: completions that only wait for others.
#pragma once

#include "flow/completion/edges.hpp"

namespace weft::detail {

/// As begin_gather(), for a record that the library has made.
void begin_gather(Completion& gather);

/// Whether it is a when_any.
bool is_race(const Completion& completion);

/// As for_each_predecessor(), for the inputs of a when_any that have the same owner, even once it has
/// finished. For any other completion there are none.
void for_each_own_rival(Completion& completion, FunctionRef<bool(Completion& input)> visit);

}  // namespace weft::detail
