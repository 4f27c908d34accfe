// Keeps LeakSanitizer quiet about code that was abandoned on purpose, and about nothing else.
#pragma once

#include "platform/sanitizer.hpp"

#if WEFT_ADDRESS_SANITIZER
#include <sanitizer/lsan_interface.h>

#include <cstddef>
#include <utility>
#include <vector>

#include "platform/thread_local.hpp"

// g++ has the function but not its header.
extern "C" int __sanitizer_install_malloc_and_free_hooks(void (*)(const volatile void*, std::size_t),
                                                         void (*)(const volatile void*));
#endif

namespace weft::detail::platform {

/// Notes what the calling thread allocates while it lives. After grant(), none of that counts as a leak.
#if WEFT_ADDRESS_SANITIZER

class LeakPardon {
 public:
  LeakPardon() {
    [[maybe_unused]] static const int installed =
        __sanitizer_install_malloc_and_free_hooks(note, [](const volatile void*) {});
    active = this;
  }
  LeakPardon(const LeakPardon&) = delete;
  LeakPardon& operator=(const LeakPardon&) = delete;
  ~LeakPardon() { active = nullptr; }

  // LeakSanitizer passes over the blocks that have been freed since.
  void grant() const {
    active = nullptr;
    for (const void* const block : blocks_) __lsan_ignore_object(block);
  }

 private:
  static void note(const volatile void* block, std::size_t) {
    LeakPardon* const pardon = std::exchange(*opaque(&active), nullptr);  // The vector allocates too.
    if (pardon != nullptr) pardon->blocks_.push_back(const_cast<const void*>(block));
    *opaque(&active) = pardon;
  }

  static inline WEFT_THREAD_LOCAL LeakPardon* active = nullptr;
  std::vector<const void*> blocks_;
};

#else

class LeakPardon {
 public:
  void grant() const {}
};

#endif

}  // namespace weft::detail::platform
