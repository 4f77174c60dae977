#include "gausskit/planning/router.hpp"

#include "gausskit/base/error.hpp"
#include "gausskit/planning/collision_cost.hpp"
#include "gausskit/planning/earlier_motion.hpp"
#include "gausskit/planning/limit_cost.hpp"
#include "gausskit/planning/pose_cost.hpp"
#include "gausskit/planning/search.hpp"

namespace gausskit {

/// How one seed is optimised. Nothing here has a unit, so the same efforts serve every robot.
struct Router::Effort {
  /// As a share of how far the robot can move between two checks.
  double margin;
  /// Of a trajectory that is a full margin too close at every check, against the prior's energy of 1.
  double weight;
  /// Rounds of optimising, verifying and tightening.
  Index rounds;
  /// Start from a free trajectory and verify every step, so that none jumps through a thin obstacle.
  bool cautious = false;
};

namespace {

/// What an effort's margin and weight come to for one trajectory.
struct Measures {
  Measures(const GpTrajectory& trajectory, const Workspace& workspace, double margin_share,
           double weight_share) {
    const Index d = trajectory.joints();
    const Matrix steps = trajectory.states.topRightCorner(d, trajectory.intervals()) -
                         trajectory.states.topLeftCorner(d, trajectory.intervals());
    const auto checks = static_cast<double>(trajectory.intervals() * CollisionCost::kChecksPerInterval);
    length = std::max(steps.colwise().norm().sum(), 1e-9);
    margin = margin_share *
             std::max((workspace.largest_levers.asDiagonal() * steps).colwise().norm().sum(), 1e-9) / checks;
    weight = weight_share / (checks * margin * margin);
  }

  double length, margin, weight;
};

}  // namespace

Router::Router(const Problem& problem, Vector goal, const PlanOptions& options, Collider& collider,
               Plan& result)
    : problem_(problem),
      goal_(std::move(goal)),
      options_(options),
      collider_(collider),
      workspace_(collider.workspace()),
      result_(result),
      finisher_(problem, options, collider),
      in_motion_(!problem.start_velocity.isZero(0)),
      // A smooth stop peaks at 1.5 times its mean deceleration.
      braking_time_((options.order == 2 ? 1.0001 : 1.52) *
                    problem.start_velocity.cwiseAbs().cwiseQuotient(problem.acceleration_limits).maxCoeff()),
      rest_(problem.start + 0.5 * braking_time_ * problem.start_velocity) {}

void Router::run(Index search_iterations) {
  if (problem_.earlier && reuse_earlier()) return;
  if (in_motion_) {
    find_trajectory(search_iterations);
    if (result_.trajectory || !brake()) return;
  }
  if (rest_ == goal_ && problem_.start == rest_) return stay();
  if ((rest_ - goal_).norm() < 1e-9 && finisher_.accept_lead(result_)) return;
  find_trajectory(search_iterations);
}

bool Router::reuse_earlier() {
  const auto intervals = static_cast<double>(problem_.earlier->states.cols() - 1);
  const Vector shift = goal_ - problem_.earlier->states.topRightCorner(goal_.size(), 1);
  // From rest to rest, the shift alone takes about this long.
  const double least = 2 * std::sqrt(shift.cwiseAbs().cwiseQuotient(problem_.acceleration_limits).maxCoeff());
  double duration = problem_.duration.value_or(std::max(problem_.earlier->duration(), least));
  for (int attempt = 0; attempt < 5; ++attempt, duration *= 1.3) {
    GpTrajectory trajectory = bend_earlier(problem_, goal_, duration, options_.order);
    trajectory.confine(workspace_.lower, workspace_.upper);
    const auto rate = in_motion_ ? std::optional(intervals / duration) : std::nullopt;
    if (accept(trajectory, rate) || (!finisher_.untimely() && optimize(trajectory, rate, {0.3, 15, 3})))
      return true;
    if (!finisher_.untimely() || problem_.duration) break;
  }
  result_.reason.clear();
  return false;
}

void Router::find_trajectory(Index search_iterations) {
  Matrix line(problem_.start.size(), 2);
  line << rest_.cwiseMax(workspace_.lower).cwiseMin(workspace_.upper), goal_;
  if (!in_motion_ && !problem_.goal_pose && accept(stopping_at(line, options_.order), std::nullopt)) return;
  // The straight line usually bends free within a few steps, sooner than a search would end.
  if (!options_.straight_only && smooth(line, in_motion_ ? 8 : 4, {0.35, 15, 1})) return;
  if (!in_motion_ && problem_.goal_pose && accept(stopping_at(line, options_.order), std::nullopt)) return;
  // A search from the place of rest cannot swerve, so in motion the line gets every chance too.
  for (const double margin : {0.5, 1.5, 0.15, 3.0}) {
    if ((options_.straight_only || in_motion_) && smooth(line, 8, {margin, 10, 6})) return;
  }
  if (options_.straight_only)
    return give_up(
        "from the straight line the optimiser stays in collision; --init auto searches for a way round");

  Random random(options_.seed);
  SearchBudget budget{0.006, search_iterations};
  for (Index attempt = 0; attempt < (in_motion_ ? 2 : 12) && !finisher_.hopeless(); ++attempt) {
    const auto corners = search_path(collider_, line.col(0), goal_, budget, random);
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
    result_.last_resort = accept(exact, std::nullopt);
    if (result_.last_resort) return;
  }
  give_up("the search found no way from the start to the goal; the goal may be walled off");
}

void Router::give_up(const std::string& reason) {
  if (result_.reason.empty() && !in_motion_) result_.reason = reason;
}

void Router::stay() {
  const double duration = problem_.duration.value_or(1 / options_.rate);
  result_.trajectory = {stopping_at(problem_.start.replicate(1, 2), options_.order).path(),
                        {{{0, 0, 1 / duration, 0}}, duration}};
}

/// A polyline from the start through the place of rest.
Matrix Router::from_start(const Matrix& corners) const {
  Matrix longer(corners.rows(), corners.cols() + 1);
  longer << problem_.start, corners;
  return longer;
}

void Router::set_first_rate(GpTrajectory& trajectory, double rate) const {
  trajectory.states.col(0).segment(trajectory.joints(), trajectory.joints()) = problem_.start_velocity / rate;
}

/// Where no trajectory flows on from the start velocity: stop in a straight line, and plan from there.
bool Router::brake() {
  GpTrajectory stop = stopping_at(from_start(rest_), options_.order);
  set_first_rate(stop, 1 / braking_time_);
  const auto timing = time_path(
      stop.path(), {problem_.velocity_limits, problem_.acceleration_limits, true, 1 / braking_time_});
  in_motion_ = false;
  if (!timing || !finisher_.is_free(stop.path())) {
    // Then it goes on to the end of the earlier trajectory.
    auto rest = problem_.earlier ? rest_of_earlier(problem_, options_.order) : std::nullopt;
    if (rest && finisher_.is_free(rest->path)) {
      rest_ = rest->path.controls.rightCols(1).cwiseMax(workspace_.lower).cwiseMin(workspace_.upper);
      finisher_.start_after(std::move(*rest));
      return true;
    }
    result_.reason =
        "from the start velocity the robot cannot brake before an obstacle or a joint limit, and no swerve "
        "was found";
    return false;
  }
  finisher_.start_after({stop.path(), *timing});
  return true;
}

/// Rounds a polyline off and optimises it.
bool Router::smooth(const Matrix& corners, Index intervals, const Effort& effort) {
  if (!in_motion_) return optimize(along_polyline(corners, options_.order, intervals), std::nullopt, effort);
  // The start velocity ties the shape to a duration. Try longer ones until the limits can be kept.
  GpTrajectory trajectory = along_polyline(from_start(corners), options_.order, intervals);
  double duration = problem_.duration.value_or(
      0.8 * time_path(trajectory.path(), {problem_.velocity_limits, problem_.acceleration_limits})->duration);
  for (int attempt = 0; attempt < 6; ++attempt, duration *= 1.3) {
    const double rate = static_cast<double>(intervals) / duration;
    set_first_rate(trajectory, rate);
    if (optimize(trajectory, rate, effort)) return true;
    if (!finisher_.untimely()) break;
  }
  return false;
}

bool Router::accept(const GpTrajectory& trajectory, std::optional<double> first_rate) {
  if (!finisher_.accept(trajectory.path(), first_rate, result_)) return false;
  std::tie(found_, found_rate_) = std::tie(trajectory, first_rate);
  return true;
}

bool Router::optimize(GpTrajectory trajectory, std::optional<double> first_rate, const Effort& effort) {
  auto [length, margin, weight] = Measures(trajectory, workspace_, effort.margin, effort.weight);
  const auto end = static_cast<double>(trajectory.intervals());
  // Only a given duration fixes the speeds; otherwise timing takes care of them.
  const double seconds = problem_.duration.value_or(kUnbounded) / end;
  CollisionCost collisions(collider_, trajectory, margin, weight);
  LimitCost limits(workspace_.lower, workspace_.upper, 0.95 * seconds * problem_.velocity_limits,
                   1e4 / (length * length));
  std::vector<Cost*> costs = {&collisions, &limits};
  std::function<bool(GpTrajectory&)> admit;
  std::optional<PoseCost> at_goal;
  std::optional<Reacher> reacher;
  if (effort.cautious) {
    admit = [&](GpTrajectory& moved) {
      moved.confine(workspace_.lower, workspace_.upper);
      return finisher_.is_free(moved.path());
    };
  } else if (const auto& pose = problem_.goal_pose) {
    // The stiff factor keeps steps along the configurations that reach the pose, and each is put back on
    // them.
    costs.push_back(&at_goal.emplace(collider_, trajectory, pose->tool, 1));
    at_goal->add_pose(end, {pose->aim, 1e-6 * Matrix3d::Identity(), 1e-5 * Matrix3d::Identity()});
    collisions.add_check(end);
    reacher.emplace(collider_, pose->tool);
    admit = [&](GpTrajectory& moved) {
      return reacher->reach(problem_.goal_pose->aim, 6,
                            moved.states.col(moved.intervals()).head(moved.joints()));
    };
  }
  Solver solver(options_.solver, trajectory, length, costs, at_goal && options_.solver == SolverKind::Gpmp2);
  const Matrix seed = trajectory.states;
  bool solved = false;
  for (Index round = 0; round < effort.rounds && !solved; ++round) {
    if (effort.cautious) {
      solver.improve(trajectory, 30, 0.01, admit);
      solved = round + 1 == effort.rounds && trajectory.states != seed && accept(trajectory, first_rate);
    } else if (solver.improve(trajectory, 10, 0.04, admit)) {
      trajectory.confine(workspace_.lower, workspace_.upper);
      solved = accept(trajectory, first_rate);
      if (finisher_.untimely()) break;
    } else {
      collisions.set_margin(margin *= 0.6);
    }
    for (const double s : finisher_.collisions()) {
      if (s < end) collisions.add_check(s);
    }
    collisions.set_weight(weight *= 5);
  }
  result_.iterations += solver.steps();
  return solved;
}

std::vector<TimedPath> Router::draw_samples(Index count) {
  if (!found_) return std::vector<TimedPath>(count, *result_.trajectory);  // It had no choice.
  GpTrajectory centre = *found_;
  if (centre.intervals() == 1)
    centre = stopping_at(centre.states.topRows(centre.joints()), options_.order, 4);
  const auto [length, margin, weight] = Measures(centre, workspace_, 0.3, 100);
  CollisionCost collisions(collider_, centre, margin, weight);
  Solver solver(SolverKind::Gpmp2, centre, length, {&collisions});
  std::vector<TimedPath> samples;
  if (!solver.prepare_draws(centre)) return samples;
  for (Index i = 0; i < count; ++i) {
    Random random(options_.seed, 2 + i);
    Plan drawn;
    // Hinges far from the centre do not shape the approximation, so a draw that fails is made again, cooler.
    for (double spread = 0.25; !drawn.trajectory && spread > 1e-7; spread *= 0.7) {
      GpTrajectory sample = solver.draw(centre, spread, random);
      sample.confine(workspace_.lower, workspace_.upper);
      finisher_.accept(sample.path(), found_rate_, drawn);
    }
    if (drawn.trajectory) samples.push_back(std::move(*drawn.trajectory));
  }
  return samples;
}

}  // namespace gausskit
