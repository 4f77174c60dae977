#pragma once

#include <mutex>

#include "gausskit/robot/obstacle.hpp"

namespace gausskit {

struct Sphere {
  Vector3d centre;
  double radius;
};

/// A box, cylinder, capsule or mesh of a robot, and spheres that enclose it. Safe to share between threads.
class Solid {
 public:
  /// Each level sticks out a third as far as the one before.
  static constexpr Index kLevels = 3;
  static constexpr double kDefaultTightness = 0.005;

  /// Without a tightness: the default, or 1/200 of the diagonal of a large solid.
  Solid(Obstacle shape, std::optional<double> tightness);

  /// The furthest that the spheres reach beyond the surface.
  double tightness(Index level) const;
  /// In the frame of the shape's pose. Made when first asked for.
  const std::vector<Sphere>& spheres(Index level) const;

 private:
  Obstacle shape_;
  double diagonal_, tightness_;
  mutable std::array<std::once_flag, kLevels> made_;
  mutable std::array<std::vector<Sphere>, kLevels> spheres_;
};

}  // namespace gausskit
