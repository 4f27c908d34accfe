// The little geometry that the crowd needs.
#pragma once

#include <cmath>

namespace crowd {

struct Vec3 {
  float x = 0, y = 0, z = 0;
};

inline Vec3 operator+(Vec3 a, Vec3 b) { return {a.x + b.x, a.y + b.y, a.z + b.z}; }
inline Vec3 operator-(Vec3 a, Vec3 b) { return {a.x - b.x, a.y - b.y, a.z - b.z}; }
inline Vec3 operator*(Vec3 a, float scale) { return {a.x * scale, a.y * scale, a.z * scale}; }
inline float dot(Vec3 a, Vec3 b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
inline float length(Vec3 a) { return std::sqrt(dot(a, a)); }

/// The level unit vector at `angle` from the z axis.
inline Vec3 bearing(float angle) { return {std::sin(angle), 0, std::cos(angle)}; }

struct Quat {
  float x = 0, y = 0, z = 0, w = 1;
};

inline Quat rotation_about(Vec3 unit_axis, float angle) {
  const Vec3 v = unit_axis * std::sin(angle / 2);
  return {v.x, v.y, v.z, std::cos(angle / 2)};
}

/// From `a` at 0 to `b` at 1, for rotations less than half a turn apart.
inline Quat blend(Quat a, Quat b, float t) {
  const Vec3 v = Vec3{a.x, a.y, a.z} * (1 - t) + Vec3{b.x, b.y, b.z} * t;
  const float w = a.w * (1 - t) + b.w * t;
  const float scale = 1 / std::sqrt(dot(v, v) + w * w);
  return {v.x * scale, v.y * scale, v.z * scale, w * scale};
}

/// A rotation followed by a translation, as the columns of its matrix.
struct Transform {
  Vec3 x_axis, y_axis, z_axis, origin;

  Vec3 rotate(Vec3 v) const { return x_axis * v.x + y_axis * v.y + z_axis * v.z; }
  Vec3 apply(Vec3 point) const { return rotate(point) + origin; }
};

inline Transform make_transform(Quat q, Vec3 origin) {
  return {{1 - 2 * (q.y * q.y + q.z * q.z), 2 * (q.x * q.y + q.z * q.w), 2 * (q.x * q.z - q.y * q.w)},
          {2 * (q.x * q.y - q.z * q.w), 1 - 2 * (q.x * q.x + q.z * q.z), 2 * (q.y * q.z + q.x * q.w)},
          {2 * (q.x * q.z + q.y * q.w), 2 * (q.y * q.z - q.x * q.w), 1 - 2 * (q.x * q.x + q.y * q.y)},
          origin};
}

inline Transform operator*(const Transform& parent, const Transform& child) {
  return {parent.rotate(child.x_axis), parent.rotate(child.y_axis), parent.rotate(child.z_axis),
          parent.apply(child.origin)};
}

}  // namespace crowd
