// Sets of priorities, as bits.
#pragma once

#include <array>
#include <bit>
#include <cstddef>

#include "weft/priority.hpp"

namespace weft::detail {

using Bands = unsigned;

inline constexpr std::size_t band_count = 4;
inline constexpr Bands all_bands = (1U << band_count) - 1;

constexpr Bands bit_of(Priority band) { return 1U << static_cast<unsigned>(band); }
constexpr Bands more_urgent_than(Priority band) { return bit_of(band) - 1; }
constexpr Bands less_urgent_than(Priority band) { return all_bands & ~(2 * bit_of(band) - 1); }

/// Removes the most urgent band from a set that is not empty.
constexpr Priority take_most_urgent(Bands& bands) {
  const auto band = static_cast<Priority>(std::countr_zero(bands));
  bands &= bands - 1;
  return band;
}

template <class T>
struct PerBand {
  T& operator[](Priority band) { return values[static_cast<unsigned>(band)]; }
  const T& operator[](Priority band) const { return values[static_cast<unsigned>(band)]; }

  std::array<T, band_count> values;
};

}  // namespace weft::detail
