#include "frame/crowd.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

namespace crowd {
namespace {

constexpr float frame_seconds = 1.0F / 60;
constexpr float pelvis_height = 0.9F;

/// A character's own number between 0 and 1.
float temperament(std::size_t character) { return static_cast<float>(character * 40503 % 65536) / 65536; }

float ground_height(Vec3 at) { return 0.6F * std::sin(0.21F * at.x) * std::cos(0.17F * at.z); }

/// A sunflower spiral about the camera, which spreads any number of characters evenly.
std::vector<Body> scatter(std::size_t characters) {
  std::vector<Body> bodies(characters);
  for (std::size_t i = 0; i < characters; ++i) {
    const auto index = static_cast<float>(i);
    bodies[i].position = bearing(2.39996F * index) * std::sqrt(index + 4);
    bodies[i].heading = index;
  }
  return bodies;
}

}  // namespace

Crowd::Crowd(std::size_t characters)
    : size(characters),
      time("time", 0.0F),
      poses("poses", std::vector<Pose>(size)),
      bodies("bodies", scatter(size)),
      skeletons("skeletons", std::vector<Skeleton>(size)),
      bounds("bounds", std::vector<Sphere>(size)),
      visible("visible", std::vector<std::size_t>()),
      meshes("meshes", std::vector<Mesh>(size)),
      display("display", Display()) {}

void Crowd::tick() { time.write() += frame_seconds; }

void Crowd::animate(std::size_t begin, std::size_t end) {
  const float now = time.read();
  std::vector<Pose>& out = poses.write();
  for (std::size_t i = begin; i < end; ++i) {
    const float haste = temperament(i);
    const float strides = now * (1 + haste) + haste;
    for (std::size_t joint = 0; joint < joint_count; ++joint) {
      out[i][joint] = blend(rig.walk.sample(joint, strides), rig.run.sample(joint, strides), haste);
    }
  }
}

void Crowd::simulate(std::size_t begin, std::size_t end) {
  constexpr int substeps = 4;
  constexpr float dt = frame_seconds / substeps;
  constexpr Vec3 gravity{0, -9.81F, 0};
  const float now = time.read();
  std::vector<Body>& all = bodies.write();
  for (std::size_t i = begin; i < end; ++i) {
    Body& body = all[i];
    const float haste = temperament(i);
    for (int substep = 0; substep < substeps; ++substep) {
      body.heading += std::sin(now + full_turn * haste) * dt;
      const Vec3 steering = bearing(body.heading) * (1 + 3 * haste) - body.velocity;
      body.velocity = body.velocity + (steering * 2 + gravity) * dt;
      body.position = body.position + body.velocity * dt;
      if (const float floor = ground_height(body.position) + pelvis_height; body.position.y < floor) {
        body.position.y = floor;
        body.velocity.y = 0;
      }
    }
  }
}

void Crowd::place_joints(std::size_t begin, std::size_t end) {
  const std::vector<Pose>& local = poses.read();
  const std::vector<Body>& roots = bodies.read();
  std::vector<Skeleton>& world = skeletons.write();
  for (std::size_t i = begin; i < end; ++i) {
    world[i][0] = make_transform(rotation_about({0, 1, 0}, roots[i].heading), roots[i].position);
    for (std::size_t joint = 0; joint < joint_count; ++joint) {
      const auto& [parent, offset] = rig.joints[joint];
      world[i][joint] = world[i][parent] * make_transform(local[i][joint], offset);
    }
  }
}

void Crowd::fit_bounds(std::size_t begin, std::size_t end) {
  const std::vector<Skeleton>& world = skeletons.read();
  std::vector<Sphere>& out = bounds.write();
  for (std::size_t i = begin; i < end; ++i) {
    const Vec3 centre = world[i][0].origin;
    float reach = 0;
    for (const Transform& joint : world[i]) reach = std::max(reach, length(joint.origin - centre));
    out[i] = {centre, reach + limb_radius};
  }
}

void Crowd::cull() {
  // The camera turns on the spot at the origin. These are the inward normals of its view's two sides.
  constexpr float half_view = full_turn / 6;
  const float yaw = 0.5F * time.read();
  const Vec3 left = bearing(yaw - half_view + full_turn / 4);
  const Vec3 right = bearing(yaw + half_view - full_turn / 4);

  const std::vector<Sphere>& spheres = bounds.read();
  std::vector<std::size_t>& out = visible.write();
  out.clear();
  for (std::size_t i = 0; i < size; ++i) {
    const auto& [centre, radius] = spheres[i];
    if (dot(centre, left) > -radius && dot(centre, right) > -radius) out.push_back(i);
  }
}

void Crowd::skin(std::size_t begin, std::size_t end) {
  const std::vector<std::size_t>& characters = visible.read();
  const std::vector<Skeleton>& world = skeletons.read();
  std::vector<Mesh>& out = meshes.write();
  for (std::size_t i = begin; i < end; ++i) {
    const Skeleton& skeleton = world[characters[i]];
    for (std::size_t v = 0; v < vertex_count; ++v) {
      const auto& [joint, from_joint, from_parent, weight] = rig.mesh[v];
      out[i][v] = skeleton[joint].apply(from_joint) * weight +
                  skeleton[rig.joints[joint].parent].apply(from_parent) * (1 - weight);
    }
  }
}

void Crowd::submit() {
  const std::size_t count = visible.read().size();
  const std::vector<Mesh>& skinned = meshes.read();
  std::uint64_t checksum = display.read().checksum;
  for (std::size_t i = 0; i < count; ++i) {
    for (const Vec3& vertex : skinned[i]) {
      const auto [x, y, z] = std::bit_cast<std::array<std::uint32_t, 3>>(vertex);
      checksum = std::rotl(checksum, 5) + (((std::uint64_t{x} << 32 | y) * 0x9E3779B97F4A7C15) ^ z);
    }
  }
  display.write() = {display.read().characters_drawn + count, checksum};
}

void Crowd::run_serially() {
  tick();
  animate(0, size);
  simulate(0, size);
  place_joints(0, size);
  fit_bounds(0, size);
  cull();
  skin(0, visible.read().size());
  submit();
}

}  // namespace crowd
