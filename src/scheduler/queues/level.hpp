// Priorities as the queues see them.
#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>

#include "weft/priority.hpp"

namespace weft::detail {

/// Most urgent first. The `lent` ones hold background work that has been lent a priority: it needs no permit,
/// but is still for workers alone.
enum class Level : std::uint8_t { lent_high, high, lent_normal, normal, lent_low, low, background };

inline constexpr std::size_t level_count = 7;

constexpr Priority urgency_of(Level level) { return static_cast<Priority>(static_cast<int>(level) / 2); }
constexpr bool is_for_workers(Level level) { return static_cast<int>(level) % 2 == 0; }

constexpr Level make_level(Priority urgency, bool for_workers) {
  return static_cast<Level>(2 * static_cast<int>(urgency) + (for_workers ? 0 : 1));
}
constexpr Level level_of(Priority own) { return make_level(own, own == Priority::background); }
constexpr Level raised(Level level, Priority lent) {
  return lent < urgency_of(level) ? make_level(lent, is_for_workers(level)) : level;
}

/// The priority that work of this level passes on to what it starts.
constexpr Priority priority_of(Level level) {
  return is_for_workers(level) ? Priority::background : urgency_of(level);
}

/// For a fiber that has work of both levels on its stack.
constexpr Level combined(Level a, Level b) {
  return make_level(urgency_of(std::min(a, b)), is_for_workers(a) || is_for_workers(b));
}

/// A set of levels, as bits.
using Levels = unsigned;

inline constexpr Levels all_levels = (1U << level_count) - 1;

constexpr Levels bit_of(Level level) { return 1U << static_cast<unsigned>(level); }
constexpr Levels before(Level level) { return bit_of(level) - 1; }
constexpr Levels down_to(Priority priority) { return 2 * bit_of(level_of(priority)) - 1; }

inline constexpr Levels plain_thread_levels =
    bit_of(Level::high) | bit_of(Level::normal) | bit_of(Level::low);

/// Removes the most urgent level from a set that is not empty.
constexpr Level take_most_urgent(Levels& levels) {
  const auto level = static_cast<Level>(std::countr_zero(levels));
  levels &= levels - 1;
  return level;
}

}  // namespace weft::detail
