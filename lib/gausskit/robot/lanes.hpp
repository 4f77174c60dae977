#pragma once

#include <xsimd/xsimd.hpp>

#include <array>

#include "gausskit/base/rotation.hpp"

/// Single-precision geometry for a batch of configurations, one in each SIMD lane.
namespace gausskit {

using Lanes = xsimd::batch<float>;
using LaneMask = xsimd::batch_bool<float>;
constexpr Index kFloatLanes = Lanes::size;

struct Point {
  Lanes x, y, z;

  Point operator+(const Point& o) const { return {x + o.x, y + o.y, z + o.z}; }
  Point operator-(const Point& o) const { return {x - o.x, y - o.y, z - o.z}; }
  Point operator*(const Lanes& factor) const { return {x * factor, y * factor, z * factor}; }
  Lanes dot(const Point& o) const { return x * o.x + y * o.y + z * o.z; }
  Point cross(const Point& o) const { return {y * o.z - z * o.y, z * o.x - x * o.z, x * o.y - y * o.x}; }
};

inline Point operator*(const Eigen::Matrix3f& m, const Point& p) {
  return {m(0, 0) * p.x + m(0, 1) * p.y + m(0, 2) * p.z, m(1, 0) * p.x + m(1, 1) * p.y + m(1, 2) * p.z,
          m(2, 0) * p.x + m(2, 1) * p.y + m(2, 2) * p.z};
}

/// The same in every lane.
template <class V>
Point broadcast(const V& v) {
  return {static_cast<float>(v(0)), static_cast<float>(v(1)), static_cast<float>(v(2))};
}

inline Vector3d first_lane(const Point& p) { return {p.x.get(0), p.y.get(0), p.z.get(0)}; }

inline Point select(const LaneMask& mask, const Point& a, const Point& b) {
  return {xsimd::select(mask, a.x, b.x), xsimd::select(mask, a.y, b.y), xsimd::select(mask, a.z, b.z)};
}

/// Three axes and an origin.
struct LaneFrame {
  Point x, y, z, origin;

  template <class V>
  Point rotate(const V& v) const {
    return x * Lanes(v(0)) + y * Lanes(v(1)) + z * Lanes(v(2));
  }
  Point apply(const Eigen::Vector3f& v) const {
    return origin + x * Lanes(v(0)) + y * Lanes(v(1)) + z * Lanes(v(2));
  }
};

inline LaneFrame frame_of(const Quaterniond& orientation) {
  const Matrix3d axes = orientation.matrix();
  return {broadcast(axes.col(0)), broadcast(axes.col(1)), broadcast(axes.col(2)), {0, 0, 0}};
}

inline bool is_set(const LaneMask& mask, Index lane) {
  return xsimd::select(mask, Lanes(1), Lanes(0)).get(lane) > 0;
}

/// Not LaneMask{false}: in braces, xsimd expects one value for each lane.
inline LaneMask no_lanes() { return LaneMask(false); }

/// 0, 1, 2, ...
inline Lanes lane_numbers() {
  alignas(64) static constexpr std::array<float, 16> kNumbers = {0, 1, 2,  3,  4,  5,  6,  7,
                                                                 8, 9, 10, 11, 12, 13, 14, 15};
  return Lanes::load_aligned(kNumbers.data());
}

inline Eigen::Array<float, kFloatLanes, 1> lane_values(const Lanes& lanes) {
  Eigen::Array<float, kFloatLanes, 1> values;
  lanes.store_unaligned(values.data());
  return values;
}

}  // namespace gausskit
