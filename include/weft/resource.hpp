// Declared data. Two declarations conflict when their regions overlap and at least one of them writes, and
// conflicting work runs in the order in which it was scheduled.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <ranges>
#include <span>
#include <string_view>
#include <type_traits>
#include <utility>

#include "weft/detail/compiler.hpp"
#include "weft/detail/ref.hpp"

namespace weft {

class Resource;

namespace detail {
struct ResourceState;
struct RegionAccess;

/// The half-open range from `begin` to `end`. By default, everything.
struct Interval {
  std::size_t begin = 0;
  std::size_t end = ~std::size_t{0};
};
}  // namespace detail

/// All or part of a resource. It does not keep the resource alive. A default one is empty.
class WEFT_API Region {
 public:
  Region() = default;
  /// The whole of it.
  Region(const Resource& resource);

 private:
  friend Resource;
  friend detail::RegionAccess;

  detail::ResourceState* resource_ = nullptr;
  std::uint32_t number_ = 0;  // The resource's.
  detail::Interval interval_;
};

/// Stands for some data, so that jobs can declare that they read or write it.
class WEFT_API Resource {
 public:
  /// The name is copied, and shows in diagnostics and profiles.
  Resource(std::string_view name);
  /// The new one takes over the identity; the old one then stands for nothing.
  Resource(Resource&& other) noexcept = default;
  /// Ends the old identity as the destructor does.
  Resource& operator=(Resource&& other) noexcept;
  /// Waits for the unfinished work that has declared it. If that in turn waits for the caller, it is
  /// `resource_in_use`.
  ~Resource();

  /// The part from `begin` up to `end`, in any units that its users agree on. An empty one conflicts with
  /// nothing. One that ends before it begins is an `undeclared_access` warning, and stands for the whole.
  [[nodiscard]] Region range(std::size_t begin, std::size_t end) const;

  /// Jobs that are scheduled from now on no longer see it as spoiled by the writers before them, nor the
  /// data that was spoiled through it.
  void reset();

 private:
  friend Region;
  template <class T>
  friend class Tracked;

  void wait_to_destroy() const;
  void wait_to_move() const;
  void check_use(detail::Interval interval, bool writes) const;
  void check_bounds(detail::Interval interval, std::size_t size) const;

  detail::Ref<detail::ResourceState> state_;
};

/// A resource that holds its data. Unless `Config::check_access` is off, it gives an `undeclared_access`
/// warning when a job uses what it has not declared, or code outside any job uses what an unfinished job has
/// declared in conflict.
template <class T>
class Tracked : public Resource {
 public:
  WEFT_BEGIN_USER_CONVERSIONS
  /// Constructs the data from `arguments`.
  template <class... Arguments>
    requires std::constructible_from<T, Arguments...>
  Tracked(std::string_view name, Arguments&&... arguments)
      : Resource(name), value_(std::forward<Arguments>(arguments)...) {}
  WEFT_END_USER_CONVERSIONS

  /// These first wait for the unfinished work that has declared either side, as `~Resource` does. A job that
  /// has declared that it writes `other` may move from it at once.
  Tracked(Tracked&& other) noexcept(std::is_nothrow_move_constructible_v<T>)
    requires std::is_move_constructible_v<T>
      : Resource(other.identity_to_move()), value_(std::forward<T>(other.value_)) {}
  Tracked& operator=(Tracked&& other) noexcept(std::is_nothrow_move_assignable_v<T>)
    requires std::is_move_assignable_v<T>
  {
    if (this == &other) return *this;
    Resource::operator=(other.identity_to_move());
    value_ = std::move(other.value_);
    return *this;
  }
  ~Tracked() { wait_to_destroy(); }

  /// The data, for one who has declared the whole of it.
  const T& read() const {
    check_use({}, false);
    return value_;
  }
  T& write() {
    check_use({}, true);
    return value_;
  }

  /// Some elements, for one who has declared that range. Beyond the data's size it is `no_value`.
  auto read(std::size_t begin, std::size_t end) const
    requires std::ranges::contiguous_range<const T>
  {
    return part_of(value_, {begin, end}, false);
  }
  auto write(std::size_t begin, std::size_t end)
    requires std::ranges::contiguous_range<T>
  {
    return part_of(value_, {begin, end}, true);
  }

 private:
  Resource&& identity_to_move() {
    wait_to_move();
    return std::move(*this);
  }

  template <class Elements>
  auto part_of(Elements& elements, detail::Interval interval, bool writes) const {
    check_use(interval, writes);
    check_bounds(interval, static_cast<std::size_t>(std::ranges::size(elements)));
    return std::span(std::ranges::data(elements) + interval.begin, interval.end - interval.begin);
  }

  T value_;
};

namespace detail {

template <class T>
concept RegionLike = std::convertible_to<T, Region>;

template <class T>
concept RegionRange = std::ranges::input_range<T> && RegionLike<std::ranges::range_reference_t<T>>;

}  // namespace detail
}  // namespace weft
