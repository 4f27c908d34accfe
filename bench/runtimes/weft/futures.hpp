// Coroutines and continuations.
#pragma once

#include <utility>
#include <weft/weft.hpp>

struct WeftFutures {
  static weft::Task<long> fib_task(int n) {
    if (n < 2) co_return n;
    const auto [a, b] = co_await weft::when_all(fib_task(n - 1), fib_task(n - 2));
    co_return a + b;
  }
  long coroutine_fib(int n) { return weft::launch(fib_task(n)).get(); }

  unsigned count_by_continuations(unsigned links) {
    weft::Promise<unsigned> start;
    weft::Future<unsigned> last = start.get_future();
    for (unsigned i = 0; i < links; ++i)
      last = std::move(last).then([](unsigned count) { return count + 1; });
    start.set_value(0);
    return last.get();
  }
};
