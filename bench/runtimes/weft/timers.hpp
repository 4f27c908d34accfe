// Timed waits.
#pragma once

#include <chrono>
#include <latch>
#include <weft/weft.hpp>

struct WeftTimers {
  double with_pending_timer(auto measure) {
    weft::Event measured;
    std::latch started(1);
    weft::Scope scope;
    scope.spawn([&] {
      started.count_down();
      static_cast<void>(measured.wait_for(std::chrono::hours(1)));
    });
    started.wait();
    const double figure = measure();
    measured.set();
    scope.wait();
    return figure;
  }
};
