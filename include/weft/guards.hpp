// For code that must not be moved to another thread. Neither guard may be held across a `co_await`.
#pragma once

#include "weft/detail/compiler.hpp"

namespace weft {

/// Finds waits where there should be none: a park inside is a `park_under_guard` warning, and goes ahead.
class WEFT_API NoParkGuard {
 public:
  [[nodiscard]] explicit NoParkGuard(const char* name);
  NoParkGuard(const NoParkGuard&) = delete;
  NoParkGuard& operator=(const NoParkGuard&) = delete;
  ~NoParkGuard();

 private:
  const char* outer_;
};

/// For code that holds OS locks or `thread_local` state. A wait inside blocks this OS thread, which runs
/// nothing meanwhile but pieces of the loops, joins and scopes that were begun inside the guard.
class WEFT_API StayOnThread {
 public:
  [[nodiscard]] StayOnThread();
  StayOnThread(const StayOnThread&) = delete;
  StayOnThread& operator=(const StayOnThread&) = delete;
  ~StayOnThread();
};

}  // namespace weft
