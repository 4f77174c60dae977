#pragma once

#include "gausskit/base/monitor.hpp"
#include "gausskit/robot/robot.hpp"

namespace gausskit {

/// Replaces the robot's position, velocity and acceleration limits with those that MoveIt's joint_limits.yaml
/// gives.
void apply_limits_file(const std::string& path, Robot& robot, const Monitor& monitor);

}  // namespace gausskit
