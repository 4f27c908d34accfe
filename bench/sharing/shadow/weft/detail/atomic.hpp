// Stands in for weft's Atomic, with the same size and behaviour, and counts every operation.
#pragma once

#include <atomic>

#include "census.hpp"

namespace weft::detail {

/// An operation that is not counted here does not compile.
template <class T>
class Atomic {
  using Order = std::memory_order;

 public:
  constexpr Atomic() = default;
  constexpr Atomic(T value) : value_(value) {}

  T load(Order order = Order::seq_cst) const {
    sharing::count_read();
    return value_.load(order);
  }

  void store(T value, Order order = Order::seq_cst) { written().store(value, order); }
  T exchange(T value, Order order = Order::seq_cst) { return written().exchange(value, order); }
  T fetch_add(T amount, Order order = Order::seq_cst) { return written().fetch_add(amount, order); }
  T fetch_sub(T amount, Order order = Order::seq_cst) { return written().fetch_sub(amount, order); }
  T fetch_or(T bits, Order order = Order::seq_cst) { return written().fetch_or(bits, order); }
  T fetch_and(T bits, Order order = Order::seq_cst) { return written().fetch_and(bits, order); }

  // One that fails counts as a write too, because it takes the line all the same.
  template <class... Orders>
  bool compare_exchange_strong(T& expected, T value, Orders... orders) {
    return written().compare_exchange_strong(expected, value, orders...);
  }
  template <class... Orders>
  bool compare_exchange_weak(T& expected, T value, Orders... orders) {
    return written().compare_exchange_weak(expected, value, orders...);
  }

  operator T() const { return load(); }
  T operator=(T value) { return written() = value; }
  T operator+=(T amount) { return written() += amount; }
  T operator-=(T amount) { return written() -= amount; }
  T operator++() { return ++written(); }
  T operator--() { return --written(); }

  /// For sleeping on it.
  operator const std::atomic<T>&() const { return value_; }

 private:
  std::atomic<T>& written() {
    sharing::count_write(this);
    return value_;
  }

  std::atomic<T> value_{};
};

}  // namespace weft::detail
