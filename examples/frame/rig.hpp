// The skeleton, mesh and animation clips that all characters share. They never change.
#pragma once

#include <array>
#include <cstddef>
#include <numbers>

#include "frame/math.hpp"

namespace crowd {

/// A pelvis, with a spine, two arms and two legs of four joints each.
inline constexpr std::size_t joints_per_limb = 4;
inline constexpr std::size_t joint_count = 1 + 5 * joints_per_limb;
inline constexpr std::size_t vertices_per_joint = 8;
inline constexpr std::size_t vertex_count = joint_count * vertices_per_joint;
inline constexpr float limb_radius = 0.08F;
inline constexpr float full_turn = 2 * std::numbers::pi_v<float>;

/// Each joint's rotation relative to its parent.
using Pose = std::array<Quat, joint_count>;

/// One stride, which loops.
struct Clip {
  static constexpr std::size_t key_count = 16;

  /// Swings each joint by up to `swing` radians.
  explicit Clip(float swing) {
    for (std::size_t key = 0; key < key_count; ++key) {
      for (std::size_t joint = 0; joint < joint_count; ++joint) {
        const float phase =
            full_turn * static_cast<float>(key) / key_count + 0.8F * static_cast<float>(joint);
        keys[key][joint] = rotation_about({1, 0, 0}, swing * std::sin(phase));
      }
    }
  }

  Quat sample(std::size_t joint, float strides) const {
    const float position = strides * key_count;
    const auto key = static_cast<std::size_t>(position);
    return blend(keys[key % key_count][joint], keys[(key + 1) % key_count][joint],
                 position - static_cast<float>(key));
  }

  std::array<Pose, key_count> keys;
};

struct Rig {
  struct Joint {
    std::size_t parent = 0;  // Comes before the joint. The pelvis is its own.
    Vec3 offset;
  };

  /// Follows a joint and that joint's parent.
  struct Vertex {
    std::size_t joint = 0;
    Vec3 from_joint, from_parent;
    float joint_weight = 1;
  };

  Rig() {
    constexpr std::size_t pelvis = 0, chest = 3;
    constexpr std::array<Joint, 5> limbs{{{pelvis, {0, 0.18F, 0}},
                                          {chest, {-0.17F, -0.05F, 0}},
                                          {chest, {0.17F, -0.05F, 0}},
                                          {pelvis, {-0.04F, -0.22F, 0}},
                                          {pelvis, {0.04F, -0.22F, 0}}}};
    for (std::size_t joint = 1; joint < joint_count; ++joint) {
      joints[joint] = limbs[(joint - 1) / joints_per_limb];
      if ((joint - 1) % joints_per_limb != 0) joints[joint].parent = joint - 1;
    }
    for (std::size_t i = 0; i < vertex_count; ++i) {
      const std::size_t joint = i / vertices_per_joint;
      const Vec3 on_ring = bearing(full_turn * static_cast<float>(i) / vertices_per_joint) * limb_radius;
      mesh[i] = {joint, on_ring, on_ring + joints[joint].offset, i % 2 == 0 ? 0.5F : 0.8F};
    }
  }

  std::array<Joint, joint_count> joints;
  std::array<Vertex, vertex_count> mesh;
  Clip walk{0.2F}, run{0.45F};
};

}  // namespace crowd
