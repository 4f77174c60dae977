#pragma once

#include "gausskit/planning/planner.hpp"
#include "gausskit/robot/collider.hpp"

namespace gausskit {

/// The one gate that every result passes: it verifies a path, times it, and verifies the rows.
class Finisher {
 public:
  Finisher(const Problem& problem, const PlanOptions& options, Collider& collider);

  /// Within bounds and free of collision. If not, collisions() says where.
  bool is_free(const SplinePath& path);
  const std::vector<double>& collisions() const { return collisions_; }

  /// Sets the plan's trajectory, or perhaps its reason. `first_rate` is ds/dt for a path that starts in
  /// motion.
  bool accept(const SplinePath& path, std::optional<double> first_rate, Plan& plan);
  /// From now on, paths follow this one, which brings the robot to rest.
  void start_after(TimedPath lead) { lead_ = std::move(lead); }

  /// That path alone, where it ends at the goal.
  bool accept_lead(Plan& plan);
  /// From now on, ds/dt is at most this, and a path's ends need not be at rest in s.
  void limit_rate(double rate) { most_rate_ = rate; }

  /// Whether the last path was free but could not be timed; and by so much that no other path will do either.
  bool untimely() const { return untimely_; }
  bool hopeless() const { return hopeless_; }

 private:
  bool chords_are_free(const TimedPath& timed);

  const Problem& problem_;
  const PlanOptions& options_;
  Collider& collider_;
  /// How far the straight lines between rows can stray from the curve; 0 once they are proved separately.
  Vector slack_;
  std::optional<TimedPath> lead_;
  std::optional<double> most_rate_;
  std::vector<double> collisions_;
  Index failures_ = 0;
  bool untimely_ = false, hopeless_ = false;
};

}  // namespace gausskit
