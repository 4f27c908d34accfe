// The game's rules, which know nothing of threads: particles in a whirlpool. It is all integers, so that any
// two runs agree to the bit.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace streaming {

inline constexpr std::int32_t world_side = 1 << 20;

/// What the player and the scripts have decided for one frame.
struct Input {
  int physics_steps = 0;
  bool blast = false;
};

struct Point {
  std::int32_t x = 0, y = 0;

  bool operator==(const Point&) const = default;
};

inline std::vector<Point> scatter(std::size_t count) {
  std::vector<Point> points(count);
  for (std::size_t i = 0; i < count; ++i)
    points[i] = {static_cast<std::int32_t>(i * 7919 % world_side),
                 static_cast<std::int32_t>(i * 104'729 % world_side)};
  return points;
}

inline void blast(Point& velocity) { velocity = {velocity.y * 2 + 500, -velocity.x * 2}; }

inline void accelerate(Point position, Point& velocity) {
  constexpr std::int32_t whirls = 12;
  for (std::int32_t whirl = 0; whirl < whirls; ++whirl) {
    const std::int32_t dx = (whirl * world_side / whirls - position.x) / 64;
    const std::int32_t dy = (whirl * 5 % whirls * world_side / whirls - position.y) / 64;
    const std::int32_t distance = 1000 + (dx * dx + dy * dy) / 4096;
    velocity = {velocity.x + (dx - dy) * 16 / distance, velocity.y + (dy + dx) * 16 / distance};
  }
  velocity = {velocity.x * 63 / 64, velocity.y * 63 / 64};
}

inline void advance(Point& position, Point velocity) {
  position = {(position.x + velocity.x) & (world_side - 1), (position.y + velocity.y) & (world_side - 1)};
}

inline std::uint64_t hash_of(const auto& numbers) {
  std::uint64_t hash = 0;
  for (const auto number : numbers) hash = hash * 1'000'003 + static_cast<std::uint64_t>(number);
  return hash;
}

/// Splats the particles into a small image, and gives its hash.
inline std::uint64_t draw(std::span<const Point> scene) {
  constexpr std::size_t side = 256, splat = 4;
  std::array<std::uint8_t, (side + splat) * side + splat> image{};
  for (const Point point : scene) {
    const auto corner = static_cast<std::size_t>(point.y) * side / world_side * side +
                        static_cast<std::size_t>(point.x) * side / world_side;
    for (std::size_t pixel = 0; pixel < splat * splat; ++pixel)
      ++image[corner + pixel / splat * side + pixel % splat];
  }
  return hash_of(image);
}

/// The images that a game with these inputs must show.
inline std::vector<std::uint64_t> play_serially(std::size_t particles, std::span<const Input> inputs) {
  std::vector<Point> positions = scatter(particles), velocities(particles);
  std::vector<std::uint64_t> images;
  for (const Input& input : inputs) {
    if (input.blast) std::ranges::for_each(velocities, blast);
    for (int step = 0; step < input.physics_steps; ++step) {
      for (std::size_t i = 0; i < particles; ++i) accelerate(positions[i], velocities[i]);
      for (std::size_t i = 0; i < particles; ++i) advance(positions[i], velocities[i]);
    }
    images.push_back(draw(positions));
  }
  return images;
}

}  // namespace streaming
