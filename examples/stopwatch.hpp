#pragma once

#include <chrono>
#include <concepts>

/// How long `work()` takes.
double milliseconds_of(std::invocable auto work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count();
}
