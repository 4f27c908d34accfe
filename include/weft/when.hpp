// Futures of several futures. None of these waits, or needs a job of its own.
#pragma once

#include <cstddef>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include "weft/detail/pool_vector.hpp"
#include "weft/future.hpp"

namespace weft {
namespace detail {

template <class T>
using VectorOf = std::conditional_t<std::is_void_v<T>, void, std::vector<Stored<T>>>;

template <class T>
PoolVector<Completion*> completions_of(const std::vector<Future<T>>& futures) {
  PoolVector<Completion*> completions;
  completions.reserve(futures.size());
  for (const Future<T>& future : futures) completions.push_back(&FutureAccess::completion_of(future));
  return completions;
}

/// `collect` holds the futures of `inputs`, and makes the result from their values.
template <class Result, class Inputs, class Collect, bool Throws = exceptions_enabled>
Future<Result> gather_all(const Inputs& inputs, Collect collect) {
  auto& all = make_job<FutureState<Result>>(
      [collect = std::move(collect)](FutureState<Result>& state) mutable { state.fill(collect); });
  begin_typed_gather(all);
  for (Completion* const input : inputs) gather_from(all, input);
  close_gather(all);
  return FutureAccess::adopt(all);
}

}  // namespace detail

inline namespace WEFT_EXCEPTION_MODE {

/// Finishes when all have, with their values, or else takes on their outcome. Each value is taken as `get` on
/// an rvalue takes it; a void one appears as `std::monostate`.
template <class First, class... More>
[[nodiscard]] auto when_all(Future<First> first, Future<More>... more) {
  using Result = std::tuple<detail::Stored<First>, detail::Stored<More>...>;
  using Access = detail::FutureAccess;
  const auto inputs = {&Access::completion_of(first), &Access::completion_of(more)...};
  return detail::gather_all<Result>(inputs, [futures = std::tuple(std::move(first), std::move(more)...)] {
    return std::apply([](const auto&... future) { return Result{Access::state_of(future)->take()...}; },
                      futures);
  });
}

/// The same, giving a vector; or nothing, for void.
template <class T>
[[nodiscard]] Future<detail::VectorOf<T>> when_all(std::vector<Future<T>> futures) {
  const auto inputs = detail::completions_of(futures);
  return detail::gather_all<detail::VectorOf<T>>(inputs, [futures = std::move(futures)] {
    if constexpr (!std::is_void_v<T>) {
      std::vector<T> values;
      values.reserve(futures.size());
      for (const Future<T>& future : futures)
        values.push_back(detail::FutureAccess::state_of(future)->take());
      return values;
    }
  });
}

/// The index of the first to finish, whatever its outcome. The others go on. With none, it is cancelled.
template <class T>
[[nodiscard]] Future<std::size_t> when_any(const std::vector<Future<T>>& futures) {
  if (futures.empty()) return {};
  const auto inputs = detail::completions_of(futures);
  return detail::FutureAccess::adopt(detail::gather_first(inputs.data(), inputs.size()));
}

}  // namespace WEFT_EXCEPTION_MODE
}  // namespace weft
