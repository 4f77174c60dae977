#pragma once

#include <cstdint>

#include "gausskit/planning/problem.hpp"
#include "gausskit/planning/solver.hpp"
#include "gausskit/planning/timing.hpp"

namespace gausskit {

struct PlanOptions {
  SolverKind solver = SolverKind::Gpmp2;
  /// 2 for the constant-velocity prior, 3 for the constant-acceleration prior.
  Index order = 2;
  /// Start from the straight line only, without any search.
  bool straight_only = false;
  double clearance = 0;
  /// Rows per second; the straight lines between them are verified too.
  double rate = 100;
  std::uint64_t seed = 0;
  /// Trajectories to draw from the posterior.
  Index samples = 0;
};

/// How a trajectory follows a path.
struct Following {
  /// The path begins at this s, and one unit of s is this many of its seconds.
  double first_s, step;
  /// The largest deviations; the last is the Mahalanobis distance of the whole pose.
  double metres = 0, radians = 0, sds = 0;
};

struct Plan {
  enum class Status { Solved, InvalidStart, InvalidGoal, NotFound };

  Status status = Status::NotFound;
  std::string reason;
  /// Verified; only if solved.
  std::optional<TimedPath> trajectory;
  /// Whether it is a searched polyline, stopping at each corner, that optimisation could not improve on.
  bool last_resort = false;
  Index iterations = 0;
  double seconds = 0;
  /// To the obstacles; infinite without any.
  double clearance = kUnbounded;
  /// Of the spheres that it was planned with; 0 if those are the robot's own.
  double tightness = 0;
  /// If an end is invalid for touching something: by how much.
  double overlap = kUnbounded;
  std::vector<TimedPath> samples;
  std::optional<Following> following;
};

/// The result depends on nothing but the arguments: budgets count iterations, not seconds.
Plan plan(const Problem& problem, const PlanOptions& options);

}  // namespace gausskit
