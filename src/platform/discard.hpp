#pragma once

#include <cstddef>

namespace weft::detail::platform {

/// Takes the pages that lie wholly in this memory out of the resident set, if the OS agrees. They stay
/// usable, and their contents are lost.
void discard_whole_pages(void* memory, std::size_t size);

}  // namespace weft::detail::platform
