#pragma once

#include "gausskit/planning/problem.hpp"

namespace gausskit {

struct ProblemSet {
  std::vector<Problem> problems;
  /// Whether some problem took the default acceleration limit of 1.
  bool default_accelerations = false;
};

/// Each file is one JSON object, an array of them, or one a line. Without a robot, each problem is for a
/// ball.
ProblemSet read_problems(const Names& paths, const std::optional<Robot>& robot);

}  // namespace gausskit
