// <windows.h>, without its min and max macros. For this folder's sources only.
#pragma once

#if !defined(NOMINMAX)
#define NOMINMAX
#endif
#if !defined(WIN32_LEAN_AND_MEAN)
#define WIN32_LEAN_AND_MEAN
#endif

#include <windows.h>

namespace weft::detail::platform {

inline bool running_under_wine() {
  static const bool found = GetProcAddress(GetModuleHandleW(L"ntdll.dll"), "wine_get_version") != nullptr;
  return found;
}

}  // namespace weft::detail::platform
