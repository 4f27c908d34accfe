// What the sanitizers cannot see for themselves. All of it compiles to nothing without them.
#pragma once

#include <cstddef>

#if defined(__has_feature)
#define WEFT_HAS_FEATURE(feature) __has_feature(feature)
#else
#define WEFT_HAS_FEATURE(feature) 0
#endif

#if defined(__SANITIZE_ADDRESS__) || WEFT_HAS_FEATURE(address_sanitizer)
#define WEFT_ADDRESS_SANITIZER 1
#include <sanitizer/asan_interface.h>
#else
#define WEFT_ADDRESS_SANITIZER 0
#endif

#if defined(__SANITIZE_THREAD__) || WEFT_HAS_FEATURE(thread_sanitizer)
#define WEFT_THREAD_SANITIZER 1
#include <sanitizer/tsan_interface.h>
#else
#define WEFT_THREAD_SANITIZER 0
#endif

namespace weft::detail::platform {

inline constexpr bool address_sanitizer = WEFT_ADDRESS_SANITIZER != 0;
inline constexpr bool thread_sanitizer = WEFT_THREAD_SANITIZER != 0;

/// Has AddressSanitizer report any use of memory that lies in a pool, as if it had been freed.
inline void poison([[maybe_unused]] void* memory, [[maybe_unused]] std::size_t size) {
#if WEFT_ADDRESS_SANITIZER
  __asan_poison_memory_region(memory, size);
#endif
}

/// Undoes poison(). Call it before the memory is reused, or given back to where it came from.
inline void unpoison([[maybe_unused]] void* memory, [[maybe_unused]] std::size_t size) {
#if WEFT_ADDRESS_SANITIZER
  __asan_unpoison_memory_region(memory, size);
#endif
}

}  // namespace weft::detail::platform
