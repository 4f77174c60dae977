#pragma once

#include "gausskit/planning/gp_trajectory.hpp"
#include "gausskit/planning/problem.hpp"
#include "gausskit/planning/timing.hpp"

/// What replanning makes of a problem's earlier motion.
namespace gausskit {

/// The earlier way to another goal, with the start velocity that suits an even pace over `duration`.
GpTrajectory bend_earlier(const Problem& problem, const Vector& goal, double duration, Index order);

/// The earlier motion itself, to within some micrometres. Nothing if it breaks the problem's limits.
std::optional<TimedPath> rest_of_earlier(const Problem& problem, Index order);

}  // namespace gausskit
