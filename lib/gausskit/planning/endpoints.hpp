#pragma once

#include "gausskit/planning/pose_search.hpp"

namespace gausskit {

/// The finite box that the trajectory stays in: the soft limits, widened to the start and the goal.
/// A joint without limits gets room enough to go round everything.
std::pair<Vector, Vector> planning_bounds(const Problem& problem, double clearance);

struct Fault {
  std::string reason;
  /// As in Plan.
  double overlap = kUnbounded;
};

/// Why the configuration is past a limit, tilted or in collision, if it is.
std::optional<Fault> why_invalid(const Problem& problem, Collider& collider, const Vector& configuration,
                                 double clearance);

/// For a search that found nothing.
std::string why_no_configuration(const Problem& problem, Collider& collider, const PoseSearch& search,
                                 double clearance);

/// Why the start velocity is past a limit, if it is.
std::optional<std::string> why_too_fast(const Problem& problem);

}  // namespace gausskit
