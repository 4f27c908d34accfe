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

/// What a job or node does, unless it is a loop.
struct Callback {
  void operator()() const { function(context.get()); }

  weft_function function;
  OwnedContext context;
};

/// A `parallel_for`, in which not even the last range is shorter than `min_range`.
void run_ranges(const char* name, std::size_t count, std::size_t min_range, weft_loop_body body,
                void* context);

}  // namespace weft::detail::c
