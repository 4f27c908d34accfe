// An estimate of the memory that a value owns, which sizeof does not show.
#pragma once

#include <cstddef>
#include <ranges>
#include <tuple>
#include <type_traits>
#include <utility>

namespace weft::detail {

template <class T>
inline constexpr bool is_pair_or_tuple = false;
template <class First, class Second>
inline constexpr bool is_pair_or_tuple<std::pair<First, Second>> = true;
template <class... Members>
inline constexpr bool is_pair_or_tuple<std::tuple<Members...>> = true;

struct AnyMember {
  template <class Member>
  operator Member() const;
};

/// What a structured binding may refuse in a `T`.
template <class T>
struct BaseOrUnionOf {
  template <class Member>
    requires std::is_base_of_v<Member, T> || std::is_union_v<Member>
  operator Member() const;
};

struct AnyReference {
  template <class Member>
  operator Member&() const;
};

template <class T, class... Members>
concept TakesInitialisers = std::is_aggregate_v<T> && requires { T{Members()...}; };

// clang-format off
/// Empty braces stand for one member each, even for an array.
template <class T, std::size_t Count>
concept TakesBraces =
    (Count == 1 && requires { T{{}}; }) ||
    (Count == 2 && requires { T{{}, {}}; }) ||
    (Count == 3 && requires { T{{}, {}, {}}; }) ||
    (Count == 4 && requires { T{{}, {}, {}, {}}; }) ||
    (Count == 5 && requires { T{{}, {}, {}, {}, {}}; }) ||
    (Count == 6 && requires { T{{}, {}, {}, {}, {}, {}}; }) ||
    (Count == 7 && requires { T{{}, {}, {}, {}, {}, {}, {}}; });
// clang-format on

/// How many members a plain struct has, found as Boost.PFR finds it; 0 if that is in any doubt.
template <class T, class... Members>
constexpr std::size_t count_members() {
  constexpr std::size_t count = sizeof...(Members);
  if constexpr (!std::is_aggregate_v<T> || std::is_union_v<T> || count > 6 || requires {
                  std::tuple_size<T>::value;
                } || TakesInitialisers<T, Members..., BaseOrUnionOf<T>>) {
    return 0;
  } else if constexpr (TakesInitialisers<T, Members..., AnyMember>) {
    return count_members<T, Members..., AnyMember>();
  } else {
    constexpr bool has_more = TakesBraces<T, count + 1> || TakesInitialisers<T, Members..., AnyReference>;
    return TakesBraces<T, count> && !has_more ? count : 0;
  }
}

/// The bytes that a copy of `value` takes, as far as containers, tuples and plain structs show them. `Depth`
/// stops at types that hold themselves.
template <int Depth = 5, class T>
std::size_t visible_bytes(const T& value) {
  if constexpr (Depth == 0 || std::is_trivially_destructible_v<T>) {
    return sizeof(T);
  } else if constexpr (std::ranges::forward_range<const T> && std::ranges::sized_range<const T>) {
    using Element = std::ranges::range_value_t<const T>;
    if constexpr (std::is_trivially_destructible_v<Element>) {
      return sizeof(T) + static_cast<std::size_t>(std::ranges::size(value)) * sizeof(Element);
    } else {
      std::size_t bytes = sizeof(T);
      for (const auto& element : value) bytes += visible_bytes<Depth - 1>(element);
      return bytes;
    }
  } else {
    const auto sum = [](const auto&... member) { return (visible_bytes<Depth - 1>(member) + ...); };
    constexpr std::size_t members = count_members<T>();
    if constexpr (is_pair_or_tuple<T>) {
      return std::apply(sum, value);
    } else if constexpr (members == 1) {
      const auto& [a] = value;
      return sum(a);
    } else if constexpr (members == 2) {
      const auto& [a, b] = value;
      return sum(a, b);
    } else if constexpr (members == 3) {
      const auto& [a, b, c] = value;
      return sum(a, b, c);
    } else if constexpr (members == 4) {
      const auto& [a, b, c, d] = value;
      return sum(a, b, c, d);
    } else if constexpr (members == 5) {
      const auto& [a, b, c, d, e] = value;
      return sum(a, b, c, d, e);
    } else if constexpr (members == 6) {
      const auto& [a, b, c, d, e, f] = value;
      return sum(a, b, c, d, e, f);
    } else if constexpr (requires { static_cast<std::size_t>(value.size()); }) {
      return sizeof(T) + static_cast<std::size_t>(value.size()) * sizeof(float);  // Such as a matrix.
    } else {
      return sizeof(T);
    }
  }
}

}  // namespace weft::detail
