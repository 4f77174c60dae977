#pragma once

#include "gausskit/io/trajectory_table.hpp"
#include "gausskit/io/urdf_file.hpp"

namespace gausskit {

/// What the command line adds to every problem.
struct ProblemContext {
  /// Null: each problem is for a ball.
  std::shared_ptr<const Robot> robot;
  GeometryOptions geometry;
  DecimalMark mark = DecimalMark::Detect;
  /// To follow, with a tool on this link.
  std::optional<ToolPath> path;
  std::string link;
  Isometry3d tool_offset = Isometry3d::Identity();
  /// To resume, at this time.
  std::optional<EarlierTrajectories> earlier;
  double time = 0;
};

struct ProblemSet {
  std::vector<Problem> problems;
  /// Whether some problem took the default acceleration limit of 1.
  bool default_accelerations = false;
  /// That obstacles were read from.
  Names files;
  /// Spent on the trees of clouds and grids.
  double tree_seconds = 0;
};

/// Each file is one JSON object, an array of them, or one a line.
ProblemSet read_problems(const Names& paths, const ProblemContext& context);

}  // namespace gausskit
