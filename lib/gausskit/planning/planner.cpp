#include "gausskit/planning/planner.hpp"

#include <chrono>

#include "gausskit/base/error.hpp"
#include "gausskit/planning/collision_cost.hpp"
#include "gausskit/planning/endpoints.hpp"
#include "gausskit/planning/finisher.hpp"
#include "gausskit/planning/limit_cost.hpp"
#include "gausskit/planning/search.hpp"
#include "gausskit/robot/verification.hpp"

namespace gausskit {
namespace {

/// How one seed is optimised. Nothing here has a unit, so the same efforts serve every robot.
struct Effort {
  /// As a share of how far the robot can move between two checks.
  double margin;
  /// Of a trajectory that is a full margin too close at every check, against the prior's energy of 1.
  double weight;
  /// Rounds of optimising, verifying and tightening.
  Index rounds;
  /// Start from a free trajectory and verify every step, so that none jumps through a thin obstacle.
  bool cautious = false;
};

class Planner {
 public:
  Planner(const Problem& problem, const PlanOptions& options, Collider& collider, Plan& result)
      : problem_(problem),
        options_(options),
        collider_(collider),
        workspace_(collider.workspace()),
        result_(result),
        finisher_(problem, options, collider),
        in_motion_(!problem.start_velocity.isZero(0)),
        // A smooth stop peaks at 1.5 times its mean deceleration.
        braking_time_(
            (options.order == 2 ? 1.0001 : 1.52) *
            problem.start_velocity.cwiseAbs().cwiseQuotient(problem.acceleration_limits).maxCoeff()),
        rest_(problem.start + 0.5 * braking_time_ * problem.start_velocity) {}

  void run() {
    if (in_motion_) {
      find_trajectory();
      if (result_.trajectory || !brake()) return;
    }
    if (rest_ == problem_.goal && problem_.start == rest_) return stay();
    find_trajectory();
  }

 private:
  void find_trajectory() {
    Matrix line(problem_.start.size(), 2);
    line << rest_.cwiseMax(workspace_.lower).cwiseMin(workspace_.upper), problem_.goal;
    if (!in_motion_ && finisher_.accept(stopping_at(line, options_.order).path(), std::nullopt, result_))
      return;
    // The straight line usually bends free within a few steps, sooner than a search would end.
    if (!options_.straight_only && smooth(line, in_motion_ ? 8 : 4, {0.35, 15, 1})) return;
    // A search from the place of rest cannot swerve, so in motion the line gets every chance too.
    for (const double margin : {0.5, 1.5, 0.15, 3.0}) {
      if ((options_.straight_only || in_motion_) && smooth(line, 8, {margin, 10, 6})) return;
    }
    if (options_.straight_only)
      return give_up(
          "from the straight line the optimiser stays in collision; --init auto searches for a way round");

    Random random(options_.seed);
    SearchBudget budget{0.006, 1'500'000};
    for (Index attempt = 0; attempt < (in_motion_ ? 2 : 12) && !finisher_.hopeless(); ++attempt) {
      const auto corners = search_path(collider_, line.col(0), problem_.goal, budget, random);
      if (!corners) break;
      const Index intervals = std::max<Index>(6, 3 * (corners->cols() - 1) / 2) * (1 + attempt / 2);
      if (smooth(*corners, intervals, {0.3, 5 * std::pow(3, attempt / 2), 4})) return;
      if (in_motion_ || finisher_.untimely()) continue;
      if (!finisher_.is_free({1, *corners})) {
        budget.resolution *= 0.4;
        continue;
      }
      const GpTrajectory exact = stopping_at(*corners, options_.order, 2 * intervals);
      if (optimize(exact, std::nullopt, {1, 30, 3, true})) return;
      result_.last_resort = finisher_.accept(exact.path(), std::nullopt, result_);
      if (result_.last_resort) return;
    }
    give_up("the search found no way from the start to the goal; the goal may be walled off");
  }

  void give_up(const std::string& reason) {
    if (result_.reason.empty() && !in_motion_) result_.reason = reason;
  }

  void stay() {
    const double duration = problem_.duration.value_or(1 / options_.rate);
    result_.trajectory = {stopping_at(problem_.start.replicate(1, 2), options_.order).path(),
                          {{{0, 0, 1 / duration, 0}}, duration}};
  }

  /// A polyline from the start through the place of rest.
  Matrix from_start(const Matrix& corners) const {
    Matrix longer(corners.rows(), corners.cols() + 1);
    longer << problem_.start, corners;
    return longer;
  }

  void set_first_rate(GpTrajectory& trajectory, double rate) const {
    trajectory.states.col(0).segment(trajectory.joints(), trajectory.joints()) =
        problem_.start_velocity / rate;
  }

  /// Where no trajectory flows on from the start velocity: stop in a straight line, and plan from there.
  bool brake() {
    GpTrajectory stop = stopping_at(from_start(rest_), options_.order);
    set_first_rate(stop, 1 / braking_time_);
    const auto timing = time_path(
        stop.path(), {problem_.velocity_limits, problem_.acceleration_limits, true, 1 / braking_time_});
    in_motion_ = false;
    if (!timing || !finisher_.is_free(stop.path())) {
      result_.reason =
          "from the start velocity the robot cannot brake before an obstacle or a joint limit, and no swerve "
          "was found";
      return false;
    }
    finisher_.start_after({stop.path(), *timing});
    return true;
  }

  /// Rounds a polyline off and optimises it.
  bool smooth(const Matrix& corners, Index intervals, const Effort& effort) {
    if (!in_motion_)
      return optimize(along_polyline(corners, options_.order, intervals), std::nullopt, effort);
    // The start velocity ties the shape to a duration. Try longer ones until the limits can be kept.
    GpTrajectory trajectory = along_polyline(from_start(corners), options_.order, intervals);
    double duration = problem_.duration.value_or(
        0.8 *
        time_path(trajectory.path(), {problem_.velocity_limits, problem_.acceleration_limits})->duration);
    for (int attempt = 0; attempt < 6; ++attempt, duration *= 1.3) {
      const double rate = static_cast<double>(intervals) / duration;
      set_first_rate(trajectory, rate);
      if (optimize(trajectory, rate, effort)) return true;
      if (!finisher_.untimely()) break;
    }
    return false;
  }

  bool optimize(GpTrajectory trajectory, std::optional<double> first_rate, const Effort& effort) {
    const Index d = trajectory.joints();
    const Matrix steps = trajectory.states.topRightCorner(d, trajectory.intervals()) -
                         trajectory.states.topLeftCorner(d, trajectory.intervals());
    const double length = std::max(steps.colwise().norm().sum(), 1e-9);
    const auto checks = static_cast<double>(trajectory.intervals() * CollisionCost::kChecksPerInterval);
    const double travel =
        std::max((workspace_.largest_levers.asDiagonal() * steps).colwise().norm().sum(), 1e-9);
    double margin = effort.margin * travel / checks;
    double weight = effort.weight / (checks * margin * margin);
    // Only a given duration fixes the speeds; otherwise timing takes care of them.
    const double seconds =
        problem_.duration.value_or(kUnbounded) / static_cast<double>(trajectory.intervals());
    CollisionCost collisions(collider_, trajectory, margin, weight);
    LimitCost limits(workspace_.lower, workspace_.upper, 0.95 * seconds * problem_.velocity_limits,
                     1e4 / (length * length));
    Solver solver(options_.solver, trajectory, length, {&collisions, &limits});
    const Matrix seed = trajectory.states;
    const auto stays_free = [&](GpTrajectory& moved) {
      moved.confine(workspace_.lower, workspace_.upper);
      return finisher_.is_free(moved.path());
    };
    bool solved = false;
    for (Index round = 0; round < effort.rounds && !solved; ++round) {
      if (effort.cautious) {
        solver.improve(trajectory, 30, 0.01, stays_free);
        solved = round + 1 == effort.rounds && trajectory.states != seed &&
                 finisher_.accept(trajectory.path(), first_rate, result_);
      } else if (solver.improve(trajectory, 10, 0.04)) {
        trajectory.confine(workspace_.lower, workspace_.upper);
        solved = finisher_.accept(trajectory.path(), first_rate, result_);
        if (finisher_.untimely()) break;
      } else {
        margin *= 0.6;
      }
      for (const double s : finisher_.collisions()) {
        if (s < static_cast<double>(trajectory.intervals())) collisions.watch(s);
      }
      weight *= 5;
      collisions.set(margin, weight);
    }
    result_.iterations += solver.steps();
    return solved;
  }

  const Problem& problem_;
  const PlanOptions& options_;
  Collider& collider_;
  const Workspace& workspace_;
  Plan& result_;
  Finisher finisher_;
  bool in_motion_;
  double braking_time_;
  /// Where the robot can come to rest, and searches begin.
  Vector rest_;
};

}  // namespace

Plan plan(const Problem& problem, const PlanOptions& options) {
  const auto started = std::chrono::steady_clock::now();
  auto [lower, upper] = planning_bounds(problem, options.clearance);
  const Workspace workspace(*problem.chain, problem.obstacles, std::move(lower), std::move(upper),
                            options.clearance);
  Collider collider(workspace);
  Plan result;
  std::optional<std::string> fault = why_invalid(problem, collider, problem.start, options.clearance);
  if (!fault) fault = why_too_fast(problem);
  if (fault) {
    result = {Plan::Status::InvalidStart, *fault};
  } else if ((fault = why_invalid(problem, collider, problem.goal, options.clearance))) {
    result = {Plan::Status::InvalidGoal, *fault};
  } else {
    Planner(problem, options, collider, result).run();
  }
  result.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - started).count();
  if (result.trajectory) {
    result.status = Plan::Status::Solved;
    result.reason = result.last_resort
                        ? "optimisation did not improve on the searched path, which stops at each corner"
                        : "";
    result.clearance = measure_clearance(collider, result.trajectory->path);
  }
  return result;
}

}  // namespace gausskit
