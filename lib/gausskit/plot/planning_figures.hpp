#pragma once

#include "gausskit/planning/planner.hpp"
#include "gausskit/plot/figure.hpp"

namespace gausskit {

/// The scene with the swept robot, from above and, unless it moves in that plane, from two sides; then
/// the joints over time. Without a trajectory, the scene with the start and the goal.
Figure plan_figure(const Problem& problem, const Plan& plan);

}  // namespace gausskit
