#pragma once

#include "weft/detail/completion.hpp"

namespace weft::detail {

/// Waits without looking at the outcome. False if the deadline came first. Without one, it lends its
/// priority.
bool await(Completion& completion, Deadline deadline);

}  // namespace weft::detail
