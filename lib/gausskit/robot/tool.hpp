#pragma once

#include "gausskit/robot/collider.hpp"

namespace gausskit {

/// Where a tool is in each lane of a collider, and how each variable moves it.
struct ToolMotion {
  explicit ToolMotion(Index variables) : linear(variables), angular(variables) {}

  /// After Collider::place().
  void update(const Collider& collider, const Chain::Mount& tool);

  LaneFrame frame;
  std::vector<Point> linear, angular;
};

/// The turn that takes one frame's axes to another's, as twice the vector part of its quaternion, and the
/// quaternion's scalar part. For small turns the first is the angle times the axis.
std::pair<Point, Lanes> turn_between(const LaneFrame& from, const LaneFrame& to);

/// What a tool should do. Any part may be left open.
struct Aim {
  std::optional<Vector3d> position;
  std::optional<Quaterniond> orientation;
  /// Whether the position's z is open.
  bool flat = false;
};

/// Inverse kinematics by damped least squares, from a seed in each lane of a collider.
class Reacher {
 public:
  /// What counts as reached, in metres and radians.
  static constexpr float kPositionTolerance = 2e-4F, kAngleTolerance = 2e-3F;

  Reacher(Collider& collider, Chain::Mount tool);

  /// Moves the collider's variables, within its bounds, towards the aim. Where that leaves the orientation
  /// open, it keeps the workspace's directions. Returns the lanes that reach it; the collider stands there.
  LaneMask reach(const Aim& aim, Index most_steps);
  /// From one seed, which is left as it was on failure.
  bool reach(const Aim& aim, Index most_steps, Eigen::Ref<Vector> configuration);

  /// Of the last reach(), in metres and radians.
  const Lanes& position_error() const { return position_error_; }
  const Lanes& angle_error() const { return angle_error_; }

 private:
  using Twist = std::array<Lanes, 6>;
  Twist linearize(const Aim& aim);
  void step(const Twist& error);

  Collider& collider_;
  Chain::Mount tool_;
  ToolMotion motion_;
  /// The metres that a radian counts as.
  float scale_ = 0;
  std::vector<Twist> columns_;
  Lanes position_error_, angle_error_;
};

}  // namespace gausskit
