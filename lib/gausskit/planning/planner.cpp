#include "gausskit/planning/planner.hpp"

#include <chrono>

#include "gausskit/base/error.hpp"
#include "gausskit/planning/endpoints.hpp"
#include "gausskit/planning/follower.hpp"
#include "gausskit/planning/router.hpp"
#include "gausskit/robot/verification.hpp"

namespace gausskit {
namespace {

constexpr Index kSearchIterations = 1'500'000;

bool route(const Problem& problem, const Vector& goal, const PlanOptions& options, Collider& collider,
           Index iterations, Plan& result) {
  Router router(problem, goal, options, collider, result);
  router.run(iterations);
  if (!result.trajectory || options.samples == 0) return result.trajectory.has_value();
  result.samples = router.draw_samples(options.samples);
  if (std::ssize(result.samples) == options.samples) return true;
  result = {.reason = "the only trajectory found leaves no room for samples round it"};
  return false;
}

/// A configuration that reaches the pose may be walled off where another is not, so each gets a short search
/// before any gets a long one.
void reach_pose(const Problem& problem, const PlanOptions& options, Collider& collider, Plan& result) {
  PoseSearch search(collider, *problem.goal_pose, problem.start, options.seed);
  std::vector<Vector> tried;
  for (Index round = 0; round < 8; ++round) {
    for (const Vector& goal : search.next(2 + 4 * round)) {
      if (std::ranges::any_of(tried, [&](const Vector& other) { return (other - goal).norm() < 0.5; }))
        continue;
      tried.push_back(goal);
      if (route(problem, goal, options, collider, 4000 << std::min<Index>(round, 4), result)) return;
      break;
    }
  }
  if (tried.empty()) {
    result = {.status = Plan::Status::InvalidGoal,
              .reason = why_no_configuration(problem, collider, search, options.clearance),
              .overlap = search.overlap()};
  }
  for (size_t i = 0; i < std::min<size_t>(tried.size(), 3) && !result.trajectory; ++i)
    route(problem, tried[i], options, collider, kSearchIterations / 3, result);
}

Plan plan_with(const Problem& problem, const PlanOptions& options, Collider& collider) {
  if (const auto fault = why_invalid(problem, collider, problem.start, options.clearance))
    return {.status = Plan::Status::InvalidStart, .reason = fault->reason, .overlap = fault->overlap};
  if (const auto reason = why_too_fast(problem)) return {Plan::Status::InvalidStart, *reason};
  if (const auto fault = why_invalid(problem, collider, problem.goal, options.clearance))
    return {.status = Plan::Status::InvalidGoal, .reason = fault->reason, .overlap = fault->overlap};
  Plan result;
  if (problem.path) {
    follow_path(problem, options, collider, result);
  } else if (problem.goal_pose) {
    reach_pose(problem, options, collider, result);
  } else {
    route(problem, problem.goal, options, collider, kSearchIterations, result);
  }
  return result;
}

}  // namespace

Plan plan(const Problem& problem, const PlanOptions& options) {
  const auto [lower, upper] = planning_bounds(problem, options.clearance);
  double seconds = 0;
  for (Index level = 0;; ++level) {
    const Chain& chain = problem.levels->at(level);
    const auto started = std::chrono::steady_clock::now();
    const Workspace workspace(chain, problem.obstacles, lower, upper, options.clearance, problem.kept);
    Collider collider(workspace);
    Plan result = plan_with(problem, options, collider);
    result.seconds = seconds +=
        std::chrono::duration<double>(std::chrono::steady_clock::now() - started).count();
    result.tightness = problem.levels->robot().tightness(level);
    if (result.trajectory) {
      result.status = Plan::Status::Solved;
      result.reason = result.last_resort
                          ? "optimisation did not improve on the searched path, which stops at each corner"
                          : "";
      result.clearance = measure_clearance(collider, result.trajectory->path);
      for (const TimedPath& sample : result.samples)
        result.clearance = std::min(result.clearance, measure_clearance(collider, sample.path));
      return result;
    }
    // What blocks the way may be only the spheres' excess, on either of two links.
    const bool may_pass = result.status == Plan::Status::NotFound
                              ? level == 0
                              : result.overlap < 2 * result.tightness - options.clearance;
    if (!may_pass || level + 1 == problem.levels->count()) return result;
  }
}

}  // namespace gausskit
