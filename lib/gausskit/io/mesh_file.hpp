#pragma once

#include "gausskit/io/table/layout_detection.hpp"
#include "gausskit/robot/soup.hpp"

namespace gausskit {

/// STL, OBJ or DAE, in metres, with each axis then scaled.
Soup read_mesh(const std::string& path, const Vector3d& scale);

/// The vertices of a PLY file, or the columns x, y and z of a table; only x and y if `flat`.
/// Points with a missing coordinate, as depth cameras write them, are left out.
Eigen::Matrix3Xf read_points(const std::string& path, bool flat, DecimalMark mark);

/// Where a URDF or a problem in the file `from` means by `name`: a path relative to it, file:// or
/// package://. Throws, with what to do, if there is no such file.
std::string locate_resource(const std::string& name, const std::string& from, const Names& package_paths);

}  // namespace gausskit
