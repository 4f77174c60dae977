#pragma once

#include "gausskit/base/random.hpp"
#include "gausskit/planning/problem.hpp"

namespace gausskit {

/// Finds configurations that put a tool at a pose and are free of collision.
class PoseSearch {
 public:
  PoseSearch(Collider& collider, const PoseGoal& goal, Vector start, std::uint64_t seed);

  /// At least `wanted` further ones, unless the seeds run out first; the nearest to the start first.
  std::vector<Vector> next(Index wanted);

  /// If none was found: the configuration that reached the pose with the least overlap, if any reached it.
  const std::optional<Vector>& blocked() const { return blocked_; }
  double overlap() const { return overlap_; }
  /// Of the nearest miss, in metres and radians.
  double least_position_error() const { return position_error_; }
  double least_angle_error() const { return angle_error_; }

 private:
  void try_batch(std::vector<Vector>& found);

  Collider& collider_;
  const Aim& aim_;
  Reacher reacher_;
  Vector start_;
  Random random_;
  Index seeds_ = 0, reached_ = 0;
  std::optional<Vector> blocked_;
  double overlap_ = kUnbounded, position_error_ = kUnbounded, angle_error_ = kUnbounded;
};

}  // namespace gausskit
