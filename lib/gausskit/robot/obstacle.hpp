#pragma once

#include <limits>
#include <memory>
#include <optional>

#include "gausskit/robot/soup.hpp"

namespace gausskit {

using Eigen::Isometry3d;
constexpr double kUnbounded = std::numeric_limits<double>::infinity();

/// The half height of what stands for a two-dimensional shape.
constexpr double kEndless = 1e9;

/// A box, a cylinder along its own z, or a soup, grown by `rounding`. A sphere is a rounded point, and a
/// capsule a rounded line.
struct Obstacle {
  /// As messages call it.
  std::string label;
  bool cylinder = false;
  /// Half extents; for a cylinder, x and y are the radius.
  Vector3d half = Vector3d::Zero();
  double rounding = 0;
  Isometry3d pose = Isometry3d::Identity();
  std::shared_ptr<const Soup> soup;

  /// Without the rounding, and flat along an endless axis.
  Eigen::AlignedBox3d local_bounds() const {
    const Eigen::AlignedBox3d box = soup ? soup->bounds().cast<double>() : Eigen::AlignedBox3d(-half, half);
    const auto finite = [](const Vector3d& corner) -> Vector3d {
      return (corner.array().abs() < 0.5 * kEndless).select(corner, 0);
    };
    return {finite(box.min()), finite(box.max())};
  }
};

struct Separation {
  /// Negative inside a box or a cylinder.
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
        cylinder_(obstacle.cylinder),
        soup_(obstacle.soup.get()) {}

  /// The lanes whose point is within `reach`, which is not negative; if `roughly`, perhaps some more.
  /// Needs no square root for a box.
  [[gnu::always_inline]] LaneMask within(const Point& point, const Lanes& reach, bool roughly = false) const {
    if (soup_ != nullptr) [[unlikely]]
      return soup_->within(local(point), reach + rounding_, roughly);
    const Point beyond = outside(excess(local(point)));
    const Lanes limit = reach + rounding_;
    return beyond.dot(beyond) <= limit * limit;
  }

  bool is_mesh() const { return soup_ != nullptr && soup_->has_triangles(); }
  /// Whether the first lane's point lies inside a closed mesh, which within() takes as a mere surface.
  bool encloses(const Point& point) const {
    return soup_->cast_rays(first_lane(local(point)).cast<float>()).from_behind > 0.9;
  }

  /// A distance beyond `limit` may come out as any other that is.
  Separation separation(const Point& point, const Lanes& limit) const {
    const Point p = local(point);
    if (soup_ != nullptr) {
      const Point offset = soup_->offset(p, 1.001F * (limit + rounding_));
      const Lanes length = xsimd::sqrt(offset.dot(offset));
      return {length - rounding_,
              Eigen::Matrix3f(to_local_.transpose()) * (offset * (1 / xsimd::max(length, Lanes(1e-20F))))};
    }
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
  const Soup* soup_;
};

}  // namespace gausskit
