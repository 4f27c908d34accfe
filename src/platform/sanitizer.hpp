// What the sanitizers cannot see for themselves. All of it compiles to nothing without them.
#pragma once

#include <cstddef>
#include <exception>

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
// Both compilers' runtimes have these, and no header of theirs does.
extern "C" void AnnotateIgnoreWritesBegin(const char* file, int line);  // NOLINT(*-identifier-naming)
extern "C" void AnnotateIgnoreWritesEnd(const char* file, int line);    // NOLINT(*-identifier-naming)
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

/// For one that a handler on another thread may have used. The C++ runtime's own count of references orders
/// that use before the exception's end, but it is not instrumented, so ThreadSanitizer would see a race.
inline void drop_exception(std::exception_ptr& exception) {
#if WEFT_THREAD_SANITIZER
  AnnotateIgnoreWritesBegin(__FILE__, __LINE__);
#endif
  exception = nullptr;
#if WEFT_THREAD_SANITIZER
  AnnotateIgnoreWritesEnd(__FILE__, __LINE__);
#endif
}

}  // namespace weft::detail::platform
