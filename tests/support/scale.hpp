// How big a test may be in this build.
#pragma once

#include <cstddef>

#if defined(__has_feature)
#define WEFT_TEST_HAS_FEATURE(name) __has_feature(name)
#else
#define WEFT_TEST_HAS_FEATURE(name) 0
#endif

namespace weft::test {

#if defined(__SANITIZE_THREAD__) || defined(__SANITIZE_ADDRESS__) || \
    WEFT_TEST_HAS_FEATURE(thread_sanitizer) || WEFT_TEST_HAS_FEATURE(address_sanitizer)
inline constexpr bool sanitized = true;
#else
inline constexpr bool sanitized = false;
#endif

// The build defines this when the tests run under qemu or Wine.
#if defined(WEFT_TEST_EMULATED)
inline constexpr bool emulated = true;
#else
inline constexpr bool emulated = false;
#endif

/// `count`, or a fortieth of it where everything is slow. A live fiber costs g++'s TSan 0.85 MB.
constexpr std::size_t scaled(std::size_t count) { return sanitized || emulated ? count / 40 : count; }

/// Like `scaled`, for a test whose point is that the sanitizers see the full count.
constexpr std::size_t scaled_if_emulated(std::size_t count) { return emulated ? count / 40 : count; }

}  // namespace weft::test
