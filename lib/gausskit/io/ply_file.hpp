#pragma once

#include "gausskit/base/types.hpp"

namespace gausskit {

/// From ASCII or binary PLY whose first element is its vertices. Throws if any of them is missing: Assimp
/// would repeat the last one, and so lose the obstacles of a file that was cut short.
Eigen::Matrix3Xf read_ply_vertices(const std::string& path);

}  // namespace gausskit
