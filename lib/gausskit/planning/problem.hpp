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

/// The rest of a trajectory that is being replanned, from the new start on.
struct EarlierMotion {
  /// Of its rows, from 0.
  Vector times;
  Matrix velocities;
  /// The positions over the velocities, at a few even steps.
  Matrix states;

  double duration() const { return times(times.size() - 1); }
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
  std::optional<EarlierMotion> earlier;
  Vector velocity_limits, acceleration_limits;
  /// Default: as short as the limits allow.
  std::optional<double> duration;

  /// With the coarsest spheres.
  const Chain& chain() const { return levels->at(0); }
};

}  // namespace gausskit
