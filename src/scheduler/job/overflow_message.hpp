#pragma once

#include <cstddef>
#include <span>

namespace weft::detail {

/// The platform::Describe that names the job whose stack has overflowed.
std::size_t describe_overflow(const void* fault_address, std::span<char> message);

}  // namespace weft::detail
