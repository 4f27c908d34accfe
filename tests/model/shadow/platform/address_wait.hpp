// Stands in for sleeping on a word of memory. Defined in os.cpp.
#pragma once

#include <chrono>
#include <cstdint>

#include "weft/detail/atomic.hpp"

namespace weft::detail::platform {

void wait_on_address(const Atomic<std::uint32_t>& word, std::uint32_t expected);
void wait_on_address_until(const Atomic<std::uint32_t>& word, std::uint32_t expected,
                           std::chrono::steady_clock::time_point deadline);
void wake_one(const void* address);
void wake_all(const void* address);

}  // namespace weft::detail::platform
