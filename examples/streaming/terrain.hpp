// The asset that is streamed: a square tile of terrain heights, and its compressed form.
//
// A file holds, for each height, how far it is from what its neighbours predict. That takes one byte, or an
// escape byte and then two.
#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <memory_resource>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace streaming {

inline constexpr std::size_t tile_side = 64;
inline constexpr int escape = -128;

/// `tile_side` rows of `tile_side` heights.
using Tile = std::pmr::vector<std::int16_t>;
inline constexpr std::size_t tile_bytes = tile_side * tile_side * sizeof(std::int16_t);

inline Tile make_tile(std::size_t seed) {
  std::vector<double> ridge(3 * tile_side);
  for (std::size_t i = 0; i < ridge.size(); ++i)
    ridge[i] = std::sin(0.02 * static_cast<double>(i + 97 * seed));
  Tile tile(tile_side * tile_side);
  for (std::size_t i = 0; i < tile.size(); ++i) {
    const std::size_t x = i % tile_side, y = i / tile_side;
    tile[i] = static_cast<std::int16_t>(6000 * ridge[x] * ridge[y] + 900 * ridge[x + 2 * y]);
  }
  return tile;
}

/// Carries on the slope of the three neighbours that come before height `i`.
inline int predict(const Tile& tile, std::size_t i) {
  if (i <= tile_side) return i == 0 ? 0 : tile[i - 1];
  return tile[i - 1] + tile[i - tile_side] - tile[i - tile_side - 1];
}

inline std::string encode(const Tile& tile) {
  std::string bytes;
  for (std::size_t i = 0; i < tile.size(); ++i) {
    const int error = tile[i] - predict(tile, i);
    if (std::abs(error) < -escape) {
      bytes += static_cast<char>(error);
    } else {
      bytes += {static_cast<char>(escape), static_cast<char>(error >> 8), static_cast<char>(error)};
    }
  }
  return bytes;
}

/// Empty if the file has the wrong length.
inline std::optional<Tile> decode(std::string_view bytes, std::pmr::memory_resource* memory) {
  std::size_t used = 0;
  const auto next_byte = [&]() -> int {
    return ++used <= bytes.size() ? static_cast<std::int8_t>(bytes[used - 1]) : 0;
  };
  Tile tile(tile_side * tile_side, memory);
  for (std::size_t i = 0; i < tile.size(); ++i) {
    int error = next_byte();
    if (error == escape) {
      error = next_byte() * 256;
      error += next_byte() & 255;
    }
    tile[i] = static_cast<std::int16_t>(predict(tile, i) + error);
  }
  if (used != bytes.size()) return std::nullopt;
  return tile;
}

}  // namespace streaming
