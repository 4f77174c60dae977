#pragma once

#include "gausskit/planning/interpolated_cost.hpp"

namespace gausskit {

/// The residuals are max(0, margin - distance), for the spheres against each obstacle and each other, and the
/// like for each direction that is to be kept. Of a group of spheres only the nearest counts.
class CollisionCost : public InterpolatedCost {
 public:
  static constexpr Index kChecksPerInterval = kRegularChecks;

  CollisionCost(Collider& collider, const GpTrajectory& shape, double margin, double weight);

  void set_margin(double margin) { margin_ = margin; }

 private:
  class ContactProbe;
  bool evaluate(Index first) override;

  double margin_;
  std::vector<Point> moments_;
};

}  // namespace gausskit
