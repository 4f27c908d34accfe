// Stands in for weft's Atomic, and shows every operation to the model checker.
#pragma once

#include <atomic>
#include <concepts>
#include <cstdint>
#include <cstring>
#include <type_traits>

#include "checker.hpp"

namespace weft::detail {

template <class T>
class Atomic {
  using Access = model::Access;
  using Order = model::Order;
  using Site = model::Site;

  /// An operator can have no default argument, so its operand notes where it is used.
  struct Operand {
    template <std::convertible_to<T> From>
    Operand(const From& from, Site where = Site::current()) : value(static_cast<T>(from)), site(where) {}

    T value;
    Site site;
  };

 public:
  constexpr Atomic() = default;
  constexpr Atomic(T value) : latest_(value) {}
  Atomic(const Atomic&) = delete;
  Atomic& operator=(const Atomic&) volatile = delete;  // Volatile, so that it loses to the one below.
  constexpr ~Atomic() {
    if (!std::is_constant_evaluated()) model::destroy(location_);
  }

  T load(Order order = Order::seq_cst, Site site = Site::current()) const {
    model::step();
    const std::uint64_t bits =
        model::load(location_, bits_of(latest_), model::order_at(site, Access::load, order), site);
    T value;
    std::memcpy(&value, &bits, size);
    return value;
  }

  void store(T value, Order order = Order::seq_cst, Site site = Site::current()) {
    model::step();
    model::store(location_, bits_of(latest_), bits_of(value), model::order_at(site, Access::store, order),
                 site);
    latest_ = value;
  }

  T exchange(T value, Order order = Order::seq_cst, Site site = Site::current()) {
    return update([&](T) { return value; }, order, site);
  }
  T fetch_add(T amount, Order order = Order::seq_cst, Site site = Site::current()) {
    return update([&](T old) { return old + amount; }, order, site);
  }
  T fetch_sub(T amount, Order order = Order::seq_cst, Site site = Site::current()) {
    return update([&](T old) { return old - amount; }, order, site);
  }
  T fetch_or(T bits, Order order = Order::seq_cst, Site site = Site::current()) {
    return update([&](T old) { return old | bits; }, order, site);
  }
  T fetch_and(T bits, Order order = Order::seq_cst, Site site = Site::current()) {
    return update([&](T old) { return old & bits; }, order, site);
  }

  bool compare_exchange_strong(T& expected, T value, Order order, Order failure,
                               Site site = Site::current()) {
    model::step();
    if (latest_ != expected) {
      model::load_latest(location_, bits_of(latest_), model::order_at(site, Access::failed_update, failure),
                         site);
      expected = latest_;
      return false;
    }
    replace(value, order, site);
    return true;
  }
  bool compare_exchange_strong(T& expected, T value, Order order = Order::seq_cst,
                               Site site = Site::current()) {
    return compare_exchange_strong(expected, value, order, without_release(order), site);
  }
  bool compare_exchange_weak(T& expected, T value, Order order, Order failure, Site site = Site::current()) {
    return !model::fails_spuriously() && compare_exchange_strong(expected, value, order, failure, site);
  }
  bool compare_exchange_weak(T& expected, T value, Order order = Order::seq_cst,
                             Site site = Site::current()) {
    return compare_exchange_weak(expected, value, order, without_release(order), site);
  }

  operator T() const { return load(); }
  void operator=(Operand operand) { store(operand.value, Order::seq_cst, operand.site); }
  T operator+=(T amount) { return fetch_add(amount) + amount; }
  T operator-=(T amount) { return fetch_sub(amount) - amount; }
  T operator++() { return *this += 1; }
  T operator--() { return *this -= 1; }

  /// What the kernel would see.
  T latest() const { return latest_; }

 private:
  static constexpr std::size_t size = sizeof(T);
  static_assert(size <= sizeof(std::uint64_t));

  static std::uint64_t bits_of(T value) {
    std::uint64_t bits = 0;
    std::memcpy(&bits, &value, size);
    return bits;
  }

  static Order without_release(Order order) {
    if (order == Order::release) return Order::relaxed;
    return order == Order::acq_rel ? Order::acquire : order;
  }

  void replace(T value, Order order, Site site) {
    model::exchange(location_, bits_of(latest_), bits_of(value), model::order_at(site, Access::update, order),
                    site);
    latest_ = value;
  }

  template <class Change>
  T update(const Change& change, Order order, Site site) {
    model::step();
    const T old = latest_;
    replace(static_cast<T>(change(old)), order, site);
    return old;
  }

  T latest_{};
  mutable model::Location location_;
};

}  // namespace weft::detail
