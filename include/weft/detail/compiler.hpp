// What the headers need from the compiler, spelled once.
#pragma once

#if defined(_WIN32)
#if defined(WEFT_BUILDING_SHARED)
#define WEFT_API __declspec(dllexport)
#elif defined(WEFT_SHARED)
#define WEFT_API __declspec(dllimport)
#else
#define WEFT_API
#endif
#define WEFT_VISIBLE
#else
#define WEFT_API __attribute__((visibility("default")))
#define WEFT_VISIBLE WEFT_API  // For a header-only type that is thrown from one shared library to another.
#endif

#if defined(_MSC_VER) && !defined(__clang__)
#define WEFT_NOINLINE __declspec(noinline)
#define WEFT_ALWAYS_INLINE __forceinline
#else
#define WEFT_NOINLINE __attribute__((noinline))
#define WEFT_ALWAYS_INLINE inline __attribute__((always_inline))
#endif

// Inline code that differs with exceptions lives in a namespace named after the choice, so that both
// kinds of user code can share a process without the linker merging them.
#if defined(__cpp_exceptions) || defined(_CPPUNWIND)
#define WEFT_EXCEPTIONS 1
#define WEFT_EXCEPTION_MODE with_exceptions
#else
#define WEFT_EXCEPTIONS 0
#define WEFT_EXCEPTION_MODE without_exceptions
#endif
