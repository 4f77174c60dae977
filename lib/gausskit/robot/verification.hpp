#pragma once

#include "gausskit/robot/collider.hpp"
#include "gausskit/robot/spline_path.hpp"

namespace gausskit {

/// Proves a path free of collision at every parameter, also when each variable is off by up to its `slack`.
/// It cuts the path into pieces until the spheres at the middle of each, grown by the furthest that
/// they can move within it, touch nothing. Returns the parameters s at which that fails, at most one per
/// segment; none if the path is free. The path must lie within the workspace's bounds.
std::vector<double> find_collisions(Collider& collider, const SplinePath& path, const Vector& slack);

/// Of these lanes of a placed collider, those that are free.
LaneMask free_lanes(Collider& collider, const LaneMask& among);

/// The closest approach of a link to an obstacle or to another link.
struct Approach {
  /// Between the true surfaces; negative if they overlap.
  double distance = kUnbounded;
  Index link = 0;
  std::optional<Index> obstacle, other_link;
};

/// If the configuration is not free: its worst contact.
std::optional<Approach> find_contact(Collider& collider, const Vector& configuration);

/// The least distance to any obstacle, over closely spaced points of the path.
double measure_clearance(Collider& collider, const SplinePath& path);

}  // namespace gausskit
