#pragma once

#include "gausskit/robot/robot.hpp"

namespace gausskit {

/// Reads the links, joints and collision spheres, and nothing else: a malformed <visual> or <inertial> does
/// no harm. The SRDF's <disable_collisions> say which links may touch.
Robot read_robot(const std::string& urdf, const std::optional<std::string>& srdf);

}  // namespace gausskit
