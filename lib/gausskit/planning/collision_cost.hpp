#pragma once

#include "gausskit/planning/cost.hpp"
#include "gausskit/robot/collider.hpp"

namespace gausskit {

/// weight / 2 × Σ max(0, margin - distance)², over the spheres against each obstacle and each other,
/// at support states and at states interpolated between them.
class CollisionCost : public Cost {
 public:
  static constexpr Index kChecksPerInterval = 8;

  CollisionCost(Collider& collider, const GpTrajectory& shape, double margin, double weight);

  /// Also checks at parameter s.
  void watch(double s);
  void set(double margin, double weight);
  void add_to(Linearization& sum, const GpTrajectory& trajectory) override;

 private:
  struct Check {
    Index interval;
    /// Of the derivatives at the interval's start and then at its end, in the position.
    Eigen::Matrix<double, 2 * GaussMarkov::kMostOrder, 1> weights;
  };
  class ContactProbe;

  void add_lane(const Check& check, Index lane, Linearization& sum);
  void flush_interval(Linearization& sum);

  Collider& collider_;
  Index order_, joints_;
  double margin_, weight_;
  /// In order of their intervals.
  std::vector<Check> checks_;
  /// For one batch: Σ J h, then the lower triangle of Σ J Jᵀ, over the contacts of each lane.
  std::vector<Lanes> sums_, jacobian_;
  std::vector<Point> moments_;
  /// For one interval, the sum of those triangles times each product of two weights.
  Matrix pooled_;
  Vector triangle_;
  Index pooled_interval_ = -1;
};

}  // namespace gausskit
