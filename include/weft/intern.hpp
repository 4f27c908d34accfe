#pragma once

#include <string_view>

#include "weft/detail/compiler.hpp"

namespace weft {

/// A copy of `name` that lasts as long as the process, for wherever weft takes a `const char*` name. Equal
/// texts give the same pointer. Any thread may call it; it takes a lock.
WEFT_API const char* intern(std::string_view name);

}  // namespace weft
