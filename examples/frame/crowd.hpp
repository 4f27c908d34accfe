// A crowd of skinned characters, and the stages of its frame. Nothing here schedules anything: the data is
// `Tracked`, so weft reports any job that runs a stage without declaring what the stage uses.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>
#include <weft/weft.hpp>

#include "frame/math.hpp"
#include "frame/rig.hpp"

namespace crowd {

struct Body {
  Vec3 position, velocity;
  float heading = 0;
};

struct Sphere {
  Vec3 centre;
  float radius = 0;
};

using Skeleton = std::array<Transform, joint_count>;
using Mesh = std::array<Vec3, vertex_count>;

/// Stands in for the GPU.
struct Display {
  std::size_t characters_drawn = 0;
  std::uint64_t checksum = 0;  // Of every bit of every vertex submitted so far.

  bool operator==(const Display&) const = default;
};

/// A stage with `begin` and `end` handles those characters, independently of the others.
struct Crowd {
  explicit Crowd(std::size_t characters);

  void tick();
  void animate(std::size_t begin, std::size_t end);
  void simulate(std::size_t begin, std::size_t end);
  void place_joints(std::size_t begin, std::size_t end);
  void fit_bounds(std::size_t begin, std::size_t end);
  void cull();
  void skin(std::size_t begin, std::size_t end);  // Counts through `visible`.
  void submit();

  /// One frame: every stage in turn, on the calling thread.
  void run_serially();

  const std::size_t size;
  const Rig rig;
  weft::Tracked<float> time;
  weft::Tracked<std::vector<Pose>> poses;
  weft::Tracked<std::vector<Body>> bodies;
  weft::Tracked<std::vector<Skeleton>> skeletons;
  weft::Tracked<std::vector<Sphere>> bounds;
  weft::Tracked<std::vector<std::size_t>> visible;
  weft::Tracked<std::vector<Mesh>> meshes;
  weft::Tracked<Display> display;
};

}  // namespace crowd
