#pragma once

#include "gausskit/io/table/layout_detection.hpp"
#include "gausskit/planning/problem.hpp"

namespace gausskit {

/// Columns of a followed path that are only retimed, such as a gripper.
struct CarriedColumns {
  Names names;
  /// From 0, one per row of `values`.
  Vector times;
  Matrix values;
};

struct PathTable {
  /// Without its tool.
  ToolPath path;
  CarriedColumns carried;
};

/// One reproduction from tpgmr-reproduce, placed in the world by `frame`. Where it gives no covariances or
/// sds, or those are 0, they are a fraction of a millimetre.
PathTable read_path_table(const std::string& path, const Isometry3d& frame, DecimalMark mark);

}  // namespace gausskit
