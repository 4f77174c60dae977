#pragma once

#include "gausskit/robot/lanes.hpp"
#include "gausskit/robot/robot.hpp"

namespace gausskit {

/// A box or a cylinder along its own z, grown by `rounding`. A sphere is a rounded point, and a
/// capsule a rounded line.
struct Obstacle {
  /// As messages call it.
  std::string label;
  bool cylinder = false;
  /// Half extents; for a cylinder, x and y are the radius.
  Vector3d half = Vector3d::Zero();
  double rounding = 0;
  Isometry3d pose = Isometry3d::Identity();
};

/// The half height of what stands for a two-dimensional shape.
constexpr double kEndless = 1e9;

struct Separation {
  /// Negative inside.
  Lanes distance;
  /// Its gradient.
  Point normal;
};

/// An obstacle, ready for distances from batches of points.
class Shape {
 public:
  /// `padding` is added to its rounding.
  Shape(const Obstacle& obstacle, double padding)
      : to_local_(obstacle.pose.linear().transpose().cast<float>()),
        centre_(obstacle.pose.translation().cast<float>()),
        half_(obstacle.half.cast<float>()),
        rounding_(static_cast<float>(obstacle.rounding + padding)),
        cylinder_(obstacle.cylinder) {}

  /// The lanes whose point is within `reach`, which is not negative. Needs no square root for a box.
  [[gnu::always_inline]] LaneMask within(const Point& point, const Lanes& reach) const {
    const Point beyond = outside(excess(local(point)));
    const Lanes limit = reach + rounding_;
    return beyond.dot(beyond) <= limit * limit;
  }

  Separation separation(const Point& point) const {
    const Point p = local(point);
    const Point over = excess(p);
    const Point beyond = outside(over);
    const Lanes gap = xsimd::sqrt(beyond.dot(beyond));
    const Lanes deepest = xsimd::max(over.x, xsimd::max(over.y, over.z));
    // Outside, along the excess; inside, straight out through the nearest face.
    const LaneMask inside = gap == 0;
    const Point unit = beyond * (1 / xsimd::max(gap, Lanes(1e-20F)));
    const auto share = [&](const Lanes& own, const LaneMask& nearest) {
      return xsimd::select(inside, xsimd::select(nearest, Lanes(1), Lanes(0)), own);
    };
    const LaneMask by_x = over.x == deepest;
    const LaneMask by_y = over.y == deepest && !by_x;
    Point normal = {xsimd::copysign(share(unit.x, by_x), p.x), xsimd::copysign(share(unit.y, by_y), p.y),
                    xsimd::copysign(share(unit.z, !(by_x || by_y)), p.z)};
    if (cylinder_) {
      const Lanes scale = xsimd::abs(normal.x) / xsimd::sqrt(p.x * p.x + p.y * p.y + 1e-30F);
      normal = {p.x * scale, p.y * scale, normal.z};
    }
    return {gap + xsimd::min(deepest, Lanes(0)) - rounding_, Eigen::Matrix3f(to_local_.transpose()) * normal};
  }

 private:
  [[gnu::always_inline]] Point local(const Point& p) const {
    return to_local_ * Point{p.x - centre_(0), p.y - centre_(1), p.z - centre_(2)};
  }
  /// How far past each pair of faces; a cylinder's side counts as x.
  [[gnu::always_inline]] Point excess(const Point& p) const {
    if (cylinder_)
      return {xsimd::sqrt(p.x * p.x + p.y * p.y) - half_(0), Lanes(-1e18F), xsimd::abs(p.z) - half_(2)};
    return {xsimd::abs(p.x) - half_(0), xsimd::abs(p.y) - half_(1), xsimd::abs(p.z) - half_(2)};
  }
  [[gnu::always_inline]] static Point outside(const Point& over) {
    return {xsimd::max(over.x, Lanes(0)), xsimd::max(over.y, Lanes(0)), xsimd::max(over.z, Lanes(0))};
  }

  Eigen::Matrix3f to_local_;
  Eigen::Vector3f centre_, half_;
  float rounding_;
  bool cylinder_;
};

}  // namespace gausskit
