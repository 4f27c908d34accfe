#pragma once

#include "base/function_ref.hpp"
#include "weft/detail/completion.hpp"

namespace weft::detail {

/// Shows `visit` everything that waits on `source` through edges, directly or not, once each and nearest
/// first, until it returns false. The caller holds no lock of a completion.
void walk_dependents(Completion& source, FunctionRef<bool(const Completion& dependent)> visit);

}  // namespace weft::detail
