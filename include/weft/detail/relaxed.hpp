#pragma once

#include <atomic>

#include "weft/detail/atomic.hpp"

namespace weft::detail {

/// A value that other threads may read at any time, and that publishes nothing: a statistic or a hint.
template <class T>
class Relaxed {
 public:
  constexpr Relaxed(T value = T()) : value_(value) {}

  Relaxed(const Relaxed& other) : value_(T(other)) {}
  Relaxed& operator=(const Relaxed& other) { return *this = T(other); }  // NOLINT(*-self-assignment)
  ~Relaxed() = default;

  operator T() const { return value_.load(std::memory_order_relaxed); }

  Relaxed& operator=(T value) {
    value_.store(value, std::memory_order_relaxed);
    return *this;
  }

  /// Not a read-modify-write: only one thread at a time may write.
  Relaxed& operator+=(T amount) { return *this = *this + amount; }

 private:
  Atomic<T> value_;
};

}  // namespace weft::detail
