#pragma once

#include "gausskit/base/random.hpp"
#include "gausskit/robot/collider.hpp"

namespace gausskit {

struct SearchBudget {
  /// The furthest that a sphere may move between two checked states, as a share of the robot's range of
  /// motion.
  double resolution;
  Index iterations;
};

/// A polyline from start to goal, one corner per column, by RRT-Connect and shortcuts. It is checked at
/// points only, and so may clip an obstacle. Nothing if the budget runs out.
std::optional<Matrix> search_path(Collider& collider, const Vector& start, const Vector& goal,
                                  const SearchBudget& budget, Random& random);

}  // namespace gausskit
