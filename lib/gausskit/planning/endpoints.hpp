#pragma once

#include "gausskit/planning/problem.hpp"
#include "gausskit/robot/collider.hpp"

namespace gausskit {

/// The finite box that the trajectory stays in: the soft limits, widened to the start and the goal.
/// A joint without limits gets room enough to go round everything.
std::pair<Vector, Vector> planning_bounds(const Problem& problem, double clearance);

/// Why the configuration is past a limit or in collision, if it is.
std::optional<std::string> why_invalid(const Problem& problem, Collider& collider,
                                       const Vector& configuration, double clearance);

/// Why the start velocity is past a limit, if it is.
std::optional<std::string> why_too_fast(const Problem& problem);

}  // namespace gausskit
