// C's function pointers as callables.
#pragma once

#include <cstddef>
#include <utility>

#include "weft/weft.h"

namespace weft::detail::c {

/// The context of a job or node. Whichever of these holds it last calls its clean-up.
class OwnedContext {
 public:
  OwnedContext(void* context, weft_function cleanup) : context_(context), cleanup_(cleanup) {}
  OwnedContext(OwnedContext&& other) noexcept
      : context_(other.context_), cleanup_(std::exchange(other.cleanup_, nullptr)) {}
  ~OwnedContext() {
    if (cleanup_ != nullptr) cleanup_(context_);
  }

  void* get() const { return context_; }

 private:
  void* context_;
  weft_function cleanup_;
};

/// Calls `use` with the callable of a job or node. Without a clean-up, a job's record is a cache line
/// shorter.
template <class Use>
auto with_callable(weft_function function, void* context, weft_function cleanup, const Use& use) {
  if (cleanup == nullptr) return use([function, context] { function(context); });
  return use([function, owned = OwnedContext(context, cleanup)] { function(owned.get()); });
}

/// A `parallel_for`, in which not even the last range is shorter than `min_range`.
void run_ranges(const char* name, std::size_t count, std::size_t min_range, weft_loop_body body,
                void* context);

}  // namespace weft::detail::c
