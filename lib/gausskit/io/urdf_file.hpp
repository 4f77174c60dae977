#pragma once

#include "gausskit/robot/robot.hpp"

namespace gausskit {

/// How shapes are found and covered.
struct GeometryOptions {
  /// Folders that hold packages.
  Names package_paths;
  /// As Solid takes it.
  std::optional<double> tightness;
};

struct RobotFile {
  Robot robot;
  /// The URDF.
  std::string text;
  Names meshes;
};

/// Reads the links, joints and collision geometry, and nothing else: a malformed <visual> or <inertial> does
/// no harm. The SRDF's <disable_collisions> say which links may touch.
RobotFile read_robot(const std::string& urdf, const std::optional<std::string>& srdf,
                     const GeometryOptions& options);

/// The same URDF with its coarsest spheres as the only collision geometry.
std::string format_sphere_urdf(const RobotFile& file);

}  // namespace gausskit
