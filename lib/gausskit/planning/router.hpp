#pragma once

#include "gausskit/planning/finisher.hpp"
#include "gausskit/robot/tool.hpp"

namespace gausskit {

/// Finds a trajectory from the problem's start to one configuration. Both must be valid. If the problem has a
/// goal pose, the end is free to move among the configurations that reach it.
class Router {
 public:
  Router(const Problem& problem, Vector goal, const PlanOptions& options, Collider& collider, Plan& result);

  /// Sets the plan's trajectory or its reason. A search takes at most this many iterations.
  void run(Index search_iterations);
  /// After a run that found one: trajectories drawn from the Laplace approximation round it, each verified.
  std::vector<TimedPath> draw_samples(Index count);

 private:
  struct Effort;

  bool reuse_earlier();
  void find_trajectory(Index search_iterations);
  void give_up(const std::string& reason);
  void stay();
  Matrix from_start(const Matrix& corners) const;
  void set_first_rate(GpTrajectory& trajectory, double rate) const;
  bool brake();

  bool smooth(const Matrix& corners, Index intervals, const Effort& effort);
  bool optimize(GpTrajectory trajectory, std::optional<double> first_rate, const Effort& effort);
  bool accept(const GpTrajectory& trajectory, std::optional<double> first_rate);

  const Problem& problem_;
  Vector goal_;
  const PlanOptions& options_;
  Collider& collider_;
  const Workspace& workspace_;
  Plan& result_;
  Finisher finisher_;
  bool in_motion_;
  double braking_time_;
  /// Where the robot can come to rest, and searches begin.
  Vector rest_;
  /// What was accepted.
  std::optional<GpTrajectory> found_;
  std::optional<double> found_rate_;
};

}  // namespace gausskit
