// Small coroutines. What they borrow comes by pointer, since a frame keeps a reference and not its object.
#pragma once

#include <memory>
#include <utility>

#include "support/handles.hpp"

namespace weft::test::tasks {

inline Task<int> number(int value) { co_return value; }

inline Task<std::unique_ptr<int>> boxed_sum(int a, int b) {
  const int first = co_await number(a);
  const int second = co_await number(b);
  co_return std::make_unique<int>(first + second);
}

inline Task<> call(const Action* body) {
  (*body)();
  co_return;
}

/// Calls `body` once `future` has a value, and holds `capture` in a local until it ends.
inline Task<> after(Future<void> future, const Action* body, std::shared_ptr<void> capture = nullptr) {
  const std::shared_ptr<void> local = std::move(capture);
  co_await future;
  (*body)();
}

inline const Action no_body = nothing;
inline const Action unreached = must_not_run;

}  // namespace weft::test::tasks
