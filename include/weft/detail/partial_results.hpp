// How a reduce or scan is cut into chunks, and what it keeps for each. The cut depends only on the arguments,
// never on the workers or on timing, so that every run combines the same values in the same order.
#pragma once

#include <algorithm>
#include <atomic>
#include <bit>
#include <cstddef>
#include <optional>
#include <type_traits>
#include <utility>

#include "weft/detail/pool_vector.hpp"
#include "weft/detail/visible_bytes.hpp"
#include "weft/loop_options.hpp"

namespace weft::detail {

constexpr std::size_t reproducible_chunks(std::size_t count, std::size_t grain) {
  return count == 0 ? 0 : std::clamp<std::size_t>(count / std::max<std::size_t>(grain, 1), 1, max_chunks);
}

/// It owns no memory, and `max_chunks` of them take next to no time to make and combine.
template <class T>
concept SmallValue = std::is_trivially_destructible_v<T> && sizeof(T) <= 256;

/// Other values may be far larger than they look, so by default they get no more than a large machine needs.
inline constexpr std::size_t max_large_chunks = 64;

/// Each chunk copies the identity and combines it, which for two bytes costs about as much as the cheapest
/// item. The allowance keeps a few costly items parallel. A power of two divides evenly among most cores.
template <class T>
std::size_t reduce_chunks(std::size_t count, std::size_t grain, const T& identity) {
  const std::size_t chunks = reproducible_chunks(count, grain);
  if (SmallValue<T> || grain != 0) return chunks;
  constexpr std::size_t allowance = std::size_t{16} << 20;
  const std::size_t affordable =
      (allowance + 2 * (std::min)(count, std::size_t{1} << 60)) / visible_bytes(identity);
  return (std::min)(chunks, std::bit_floor(std::clamp<std::size_t>(affordable, 2, max_large_chunks)));
}

/// One thread combines the chunks' sums, which with about √count of them takes as long as one chunk.
template <class T>
std::size_t scan_chunks(std::size_t count, std::size_t grain) {
  const std::size_t chunks = reproducible_chunks(count, grain);
  if (SmallValue<T> || grain != 0) return chunks;
  return (std::min)({chunks, std::size_t{1} << (std::bit_width(count) / 2), max_large_chunks});
}

template <class T>
struct PartialResult {
  std::atomic_ref<bool> flag() { return std::atomic_ref(flag_storage); }

  std::optional<T> value;
  bool flag_storage = false;  // Not an atomic, which a vector could not reserve room for.
};

/// Small ones always take a block of the same size, so that the pool stays warm when the count changes.
template <class T>
PoolVector<PartialResult<T>> make_partial_results(std::size_t count) {
  PoolVector<PartialResult<T>> results;
  results.reserve(sizeof(T) <= 256 ? max_chunks + 1 : count);
  results.resize(count);
  return results;
}

template <class T, class Combine>
void combine_into(PartialResult<T>& left, PartialResult<T>& right, Combine& combine) {
  T sum = static_cast<T>(combine(std::move(*left.value), std::move(*right.value)));
  left.value.emplace(std::move(sum));
  right.value.reset();
}

/// Takes a finished chunk up a binary tree, whose root is the first part. The later of two siblings combines
/// them, so nobody waits, and a thread that does chunks in order keeps at most one value for each level.
template <class T, class Combine>
void combine_up_tree(PoolVector<PartialResult<T>>& parts, std::size_t chunk, Combine& combine) {
  for (std::size_t width = 1; width < parts.size(); width *= 2) {
    const std::size_t left = chunk & ~(2 * width - 1);
    const std::size_t right = left + width;
    if (right >= parts.size()) continue;
    if (!parts[right].flag().exchange(true)) return;
    combine_into(parts[left], parts[right], combine);
  }
}

}  // namespace weft::detail
