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
// For a header-only type that is thrown from one shared library to another.
#define WEFT_VISIBLE __attribute__((visibility("default")))
#if defined(WEFT_BUILDING_STATIC)
#define WEFT_API  // Hidden, so that a shared library that has weft inside does not export parts of it.
#else
#define WEFT_API WEFT_VISIBLE
#endif
#endif

#if defined(_MSC_VER) && !defined(__clang__)
#define WEFT_NOINLINE __declspec(noinline)
#define WEFT_ALWAYS_INLINE __forceinline
#else
#define WEFT_NOINLINE __attribute__((noinline))
#define WEFT_ALWAYS_INLINE inline __attribute__((always_inline))
#endif

// Around a template that hands a value on to a type that the user chose, as `emplace` does. The user could do
// nothing about a warning there.
#if defined(_MSC_VER) && !defined(__clang__)
#define WEFT_BEGIN_USER_CONVERSIONS _Pragma("warning(push)") _Pragma("warning(disable : 4244 4245 4267 4365)")
#define WEFT_END_USER_CONVERSIONS _Pragma("warning(pop)")
#else
#define WEFT_BEGIN_USER_CONVERSIONS                                                 \
  _Pragma("GCC diagnostic push") _Pragma("GCC diagnostic ignored \"-Wconversion\"") \
      _Pragma("GCC diagnostic ignored \"-Wsign-conversion\"")                       \
          _Pragma("GCC diagnostic ignored \"-Wfloat-conversion\"")
#define WEFT_END_USER_CONVERSIONS _Pragma("GCC diagnostic pop")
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

namespace weft::detail {

/// Tells weft, for as long as a program or shared library is loaded, where its C++ runtime keeps a thread's
/// exceptions in flight. With `-static-libstdc++` that is not where weft's runtime does.
struct ModuleRuntime {
  using FindRecord = void* (*)() noexcept;

  WEFT_API explicit ModuleRuntime(FindRecord find) noexcept;
  ModuleRuntime(const ModuleRuntime&) = delete;
  ModuleRuntime& operator=(const ModuleRuntime&) = delete;
  WEFT_API ~ModuleRuntime();

  FindRecord find_record;
  unsigned id = 0;  // The same for modules that share a runtime, and 0 for weft's.
  ModuleRuntime* next = nullptr;
};

#if WEFT_EXCEPTIONS && defined(__ELF__)
// Under another name, since the runtimes' headers declare it in different ways, or not at all.
extern "C" WEFT_VISIBLE void* weft_find_exception_record() noexcept __asm__("__cxa_get_globals");

// Hidden, so that each module has its own.
__attribute__((visibility("hidden"))) inline ModuleRuntime module_runtime(weft_find_exception_record);
#endif

}  // namespace weft::detail
