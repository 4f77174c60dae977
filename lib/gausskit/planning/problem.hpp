#pragma once

#include <memory>

#include "gausskit/robot/chain_levels.hpp"
#include "gausskit/robot/tool.hpp"

namespace gausskit {

struct PoseGoal {
  Chain::Mount tool;
  Aim aim;
};

/// Poses of a tool, as independent Gaussians.
struct ToolPath {
  struct Pose {
    Aim aim;
    /// Of the position, and of small turns about the world's axes.
    Matrix3d covariance, turn_covariance;
  };

  Chain::Mount tool;
  /// Rising, one per pose.
  Vector times;
  std::vector<Pose> poses;
  /// In metres.
  double most_deviation = kUnbounded;
};

/// Vectors are in the order of the chain's variables.
struct Problem {
  std::string name;
  std::shared_ptr<const ChainLevels> levels;
  std::vector<Obstacle> obstacles;
  Vector start, start_velocity;
  /// The start, where there is a pose or a path to end at instead.
  Vector goal;
  std::optional<PoseGoal> goal_pose;
  std::optional<ToolPath> path;
  std::vector<KeptDirection> kept;
  /// For replanning: the positions over the velocities of an earlier trajectory, at even steps from the start
  /// to its end, and how long that takes.
  Matrix earlier;
  double earlier_duration = 0;
  Vector velocity_limits, acceleration_limits;
  /// Default: as short as the limits allow.
  std::optional<double> duration;

  /// With the coarsest spheres.
  const Chain& chain() const { return levels->at(0); }
};

}  // namespace gausskit
