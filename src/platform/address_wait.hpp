// Sleeping on a word of memory. None of these calls changes errno.
#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>

namespace weft::detail::platform {

/// Sleeps until woken, unless `word` no longer holds `expected`. May return for no reason, and orders no
/// memory: load the word again afterwards.
void wait_on_address(const std::atomic<std::uint32_t>& word, std::uint32_t expected);

/// As wait_on_address(), but also returns at `deadline`, which may be any time, past or future.
void wait_on_address_until(const std::atomic<std::uint32_t>& word, std::uint32_t expected,
                           std::chrono::steady_clock::time_point deadline);

/// These wake threads that sleep on `address`. They do not touch it, so it may already have been freed.
void wake_one(const void* address);
void wake_all(const void* address);

}  // namespace weft::detail::platform
