#pragma once

#include <cstddef>

namespace weft::detail::platform {

/// So many stacks at a time have a mapping to themselves. Further guards are markers, if Linux has those.
std::size_t most_protected_guards();

}  // namespace weft::detail::platform
