#pragma once

#include "gausskit/planning/planner.hpp"

namespace gausskit {

/// Moves from the start to the first pose of the problem's path, and follows that. Sets the plan's trajectory
/// and deviation, or its reason. The start must be valid.
void follow_path(const Problem& problem, const PlanOptions& options, Collider& collider, Plan& result);

}  // namespace gausskit
