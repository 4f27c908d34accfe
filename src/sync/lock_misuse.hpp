#pragma once

#include "base/report.hpp"
#include "scheduler/hooks/wait_reason.hpp"
#include "scheduler/job/fiber.hpp"

namespace weft::detail {

[[noreturn]] inline void abort_locked_twice(const Fiber& self, const WaitReason& lock) {
  abort_with(Misuse::lock_misuse, {describe(self.current->job), " locks ", describe(lock),
                                   " twice. It is not recursive: unlock it first."});
}

[[noreturn]] inline void abort_not_held(const Fiber& self, const WaitReason& lock) {
  abort_with(Misuse::lock_misuse,
             {describe(self.current->job), " unlocks ", describe(lock),
              ", which it does not hold. Unlock it in the job that locked it, and ", "before any co_await."});
}

}  // namespace weft::detail
