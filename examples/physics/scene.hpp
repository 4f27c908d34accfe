// Jolt scenes that step on any job system. The tests and the benchmark use them too.
#pragma once

// Jolt's other headers need this one first.
#include <Jolt/Jolt.h>

#include <Jolt/Core/Factory.h>
#include <Jolt/Core/TempAllocator.h>
#include <Jolt/Physics/Body/BodyCreationSettings.h>
#include <Jolt/Physics/Collision/BroadPhase/BroadPhaseLayerInterfaceTable.h>
#include <Jolt/Physics/Collision/BroadPhase/ObjectVsBroadPhaseLayerFilterTable.h>
#include <Jolt/Physics/Collision/ObjectLayerPairFilterTable.h>
#include <Jolt/Physics/Collision/Shape/BoxShape.h>
#include <Jolt/Physics/Collision/Shape/SphereShape.h>
#include <Jolt/Physics/PhysicsSystem.h>
#include <Jolt/Physics/StateRecorderImpl.h>
#include <Jolt/RegisterTypes.h>

#include <cstdio>
#include <cstdlib>
#include <optional>
#include <string>

namespace physics {

/// Jolt's process-wide set-up. It must outlive every scene, and Jolt's own job systems.
class JoltLibrary {
 public:
  JoltLibrary() {
    JPH::RegisterDefaultAllocator();
    JPH::Factory::sInstance = &factory_.emplace();
    JPH::RegisterTypes();
  }
  JoltLibrary(const JoltLibrary&) = delete;
  JoltLibrary& operator=(const JoltLibrary&) = delete;
  ~JoltLibrary() {
    JPH::UnregisterTypes();
    JPH::Factory::sInstance = nullptr;
  }

 private:
  std::optional<JPH::Factory> factory_;
};

/// What collides with what: moving bodies with everything, and the floor with moving bodies.
struct Layers {
  static constexpr JPH::ObjectLayer fixed = 0, moving = 1;
  static constexpr JPH::uint count = 2;

  Layers() {
    pairs.EnableCollision(moving, fixed);
    pairs.EnableCollision(moving, moving);
    broad_phase.MapObjectToBroadPhaseLayer(fixed, JPH::BroadPhaseLayer(0));
    broad_phase.MapObjectToBroadPhaseLayer(moving, JPH::BroadPhaseLayer(1));
    filter.emplace(broad_phase, count, pairs, count);
  }

  JPH::ObjectLayerPairFilterTable pairs{count};
  JPH::BroadPhaseLayerInterfaceTable broad_phase{count, count};
  std::optional<JPH::ObjectVsBroadPhaseLayerFilterTable> filter;  // Copies the other two when it is made.
};

/// A square of stacks of boxes, each with a fast ball dropped on it. No body ever sleeps.
class Scene {
 public:
  struct Size {
    unsigned stacks_per_side;
    unsigned boxes_per_stack;

    constexpr unsigned bodies() const { return stacks_per_side * stacks_per_side * (boxes_per_stack + 1); }
  };
  static constexpr Size fifty_bodies{3, 5};          // 54
  static constexpr Size thousands_of_bodies{20, 6};  // 2,800

  explicit Scene(Size size) : scratch_((4 << 20) + size.bodies() * 8192) {
    const unsigned capacity = size.bodies() + 1;
    world_.Init(capacity, 0, 16 * capacity, 8 * capacity, layers_.broad_phase, *layers_.filter,
                layers_.pairs);

    add({new JPH::BoxShape(JPH::Vec3(500, 1, 500)), JPH::RVec3(0, -1, 0), JPH::Quat::sIdentity(),
         JPH::EMotionType::Static, Layers::fixed});
    for (unsigned row = 0; row < size.stacks_per_side; ++row) {
      for (unsigned column = 0; column < size.stacks_per_side; ++column) {
        add_stack(2.5F * static_cast<float>(column), 2.5F * static_cast<float>(row), size.boxes_per_stack);
      }
    }
    world_.OptimizeBroadPhase();
  }

  /// Advances by a sixtieth of a second.
  void step(JPH::JobSystem& jobs, int collision_steps = 1) {
    if (world_.Update(1.0F / 60, collision_steps, &scratch_, &jobs) != JPH::EPhysicsUpdateError::None) {
      std::fputs("The scene has more contacts than it made room for.\n", stderr);
      std::abort();
    }
  }

  /// The bits of every body's position, rotation and velocities.
  std::string state() const {
    JPH::StateRecorderImpl recorder;
    world_.SaveState(recorder, JPH::EStateRecorderState::Bodies);
    return recorder.GetData();
  }

 private:
  void add(JPH::BodyCreationSettings body) {
    body.mAllowSleeping = false;
    world_.GetBodyInterface().CreateAndAddBody(body, JPH::EActivation::Activate);
  }

  void add_stack(float x, float z, unsigned boxes) {
    float y = 0.55F;
    for (unsigned level = 0; level < boxes; ++level, y += 1.05F) {
      const JPH::Quat twist = JPH::Quat::sRotation(JPH::Vec3::sAxisY(), 0.1F * (x + y + z));
      add({box_, JPH::RVec3(x + 0.03F * y, y, z), twist, JPH::EMotionType::Dynamic, Layers::moving});
    }
    JPH::BodyCreationSettings ball(ball_, JPH::RVec3(x + 0.2F, y + 2, z + 0.1F), JPH::Quat::sIdentity(),
                                   JPH::EMotionType::Dynamic, Layers::moving);
    // Swept collision makes Jolt add jobs to the barrier in the middle of a step.
    ball.mMotionQuality = JPH::EMotionQuality::LinearCast;
    ball.mLinearVelocity = JPH::Vec3(0, -25, 0);
    add(ball);
  }

  JPH::RefConst<JPH::Shape> box_ = new JPH::BoxShape(JPH::Vec3::sReplicate(0.5F));
  JPH::RefConst<JPH::Shape> ball_ = new JPH::SphereShape(0.3F);
  Layers layers_;
  JPH::TempAllocatorImpl scratch_;
  JPH::PhysicsSystem world_;
};

}  // namespace physics
