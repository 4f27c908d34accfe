// What the algorithms must know about proxy references and narrowing conversions.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <limits>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include "weft/detail/loop_checks.hpp"
#include "weft/loop_options.hpp"

namespace weft::detail {

template <class Reference>
inline constexpr bool holds_bit_reference = std::same_as<Reference, std::vector<bool>::reference>;
template <class... Members>
inline constexpr bool holds_bit_reference<std::tuple<Members...>> = (holds_bit_reference<Members> || ...);
template <class First, class Second>
inline constexpr bool holds_bit_reference<std::pair<First, Second>> =
    holds_bit_reference<std::tuple<First, Second>>;

/// A number that is written through a proxy may share a word with its neighbours, as in std::vector<bool>.
template <class Iterator, class Reference = std::iter_reference_t<Iterator>,
          class Value = std::iter_value_t<Iterator>>
concept PackedIterator =
    holds_bit_reference<Reference> ||
    (std::is_class_v<Reference> && std::is_scalar_v<Value> && std::is_assignable_v<Reference, Value>);

/// Makes a loop one piece, if two threads could not write through `Iterator` at once.
template <class Iterator>
LoopOptions options_to_write(LoopOptions options) {
  if constexpr (PackedIterator<Iterator>) options.grain = ~std::size_t{0};
  return options;
}

WEFT_BEGIN_USER_CONVERSIONS
template <class Iterator, class Value>
WEFT_ALWAYS_INLINE void write_through(Iterator& output, Value& value) {
  *output = value;
}
WEFT_END_USER_CONVERSIONS

template <class T>
concept Arithmetic = std::is_arithmetic_v<T>;

template <class T>
inline constexpr int digits_with_sign = std::numeric_limits<T>::digits + (std::signed_integral<T> ? 1 : 0);

/// A change of sign alone does not count.
template <class From, class To>
concept Narrows =
    Arithmetic<From> && Arithmetic<To> &&
    ((std::floating_point<From> && std::integral<To>) || digits_with_sign<To> < digits_with_sign<From>);

template <class T, class Other>
struct Widened : std::type_identity<T> {};
template <class T, Narrows<T> Other>
struct Widened<T, Other> : std::common_type<T, Other> {};

/// The type that a scan's operands need: the identity's, unless that is a number too narrow for the inputs.
template <class T, class Item, class Combine>
struct ScanOperand : Widened<T, Item> {};
template <Arithmetic T, class Item, class Combine>
  requires std::is_class_v<Item> && std::invocable<Combine, T, Item>
struct ScanOperand<T, Item, Combine> : Widened<T, std::invoke_result_t<Combine, T, Item>> {};

/// A plain `0` says nothing about how large the sums get, but wider outputs do.
template <class Operand, class Result>
using ScanSum =
    std::conditional_t<std::same_as<Operand, int> && std::integral<Result> && Narrows<Result, int>,
                       std::int64_t, Operand>;

/// Converts only to the numbers that would lose part of a `T`. Asking for its truth is taken to be meant.
template <class T>
struct NarrowerThan {
  template <class To>
    requires(Narrows<T, To> && !std::same_as<To, bool>)
  operator To() const;
};

/// In braces for the reason given in loop_checks.hpp.
template <class Combine, class Left, class Right = Left>
concept TakesOperands = requires(Combine& combine, Left left, Right right) { combine({left}, {right}); };

template <class Combine, class T, class Any = NumberWithDigits<1, 128>>
concept NarrowsOperands =
    Arithmetic<T> && !TakesOperands<Combine, NumberWithDigits<std::numeric_limits<T>::digits>> &&
    (TakesOperands<Combine, NarrowerThan<T>, Any> || TakesOperands<Combine, Any, NarrowerThan<T>>);

template <class Combine, class T>
constexpr void check_combine() {
  static_assert(!NarrowsOperands<Unwrapped<Combine>, T>,
                "weft: the combining function's parameters are too narrow for the values, so give them the "
                "values' type, or write std::plus<>()");
}

}  // namespace weft::detail
