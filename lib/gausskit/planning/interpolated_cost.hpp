#pragma once

#include "gausskit/planning/cost.hpp"
#include "gausskit/robot/collider.hpp"

namespace gausskit {

/// weight / 2 × a sum of squared residuals, each of the configuration at one parameter s: a "check".
/// Checks are evaluated a batch at a time, one in each lane.
class InterpolatedCost : public Cost {
 public:
  InterpolatedCost(Collider& collider, const GpTrajectory& shape, double weight);

  void add_check(double s);
  void set_weight(double weight) { weight_ = weight; }
  void add_to(Linearization& sum, const GpTrajectory& trajectory) final;

 protected:
  /// At this many even steps in each interval, but not at the start.
  static constexpr Index kRegularChecks = 8;
  void add_regular_checks();

  /// Calls add_residual() for the checks from `first` on, in rising s, at which the collider stands.
  /// True if the trajectory is unacceptable there.
  virtual bool evaluate(Index first) = 0;
  /// Its derivatives by the first `used` variables are in jacobian_, and the others are 0.
  void add_residual(const Lanes& value, const LaneMask& active, Index used) {
    if (!std::exchange(any_, true)) std::ranges::fill(sums_, Lanes(0));
    squares_ += xsimd::select(active, value * value, Lanes(0));
    const Lanes* const jacobian = jacobian_.data();
    Lanes* const gradient = sums_.data();
    Lanes* triangle = gradient + joints_;
    for (Index i = 0; i < used; ++i) {
      const Lanes row = xsimd::select(active, jacobian[i], Lanes(0));
      gradient[i] += row * value;
      for (Index j = 0; j <= i; ++j) *triangle++ += row * jacobian[j];
    }
  }

  Collider& collider_;
  Index joints_;
  std::vector<Lanes> jacobian_;

 private:
  struct Check {
    Index interval;
    /// Of the derivatives at the interval's start and then at its end, in the position.
    Eigen::Matrix<double, 2 * GaussMarkov::kMostOrder, 1> weights;
  };

  void add_lane(const Check& check, Index lane, Linearization& sum);
  void flush_interval(Linearization& sum);

  Index order_, intervals_;
  double weight_;
  /// In order of their intervals.
  std::vector<Check> checks_;
  /// For one batch: Σ J r, then the lower triangle of Σ J Jᵀ, over the residuals of each lane; and Σ r².
  std::vector<Lanes> sums_;
  Lanes squares_;
  bool any_ = false;
  /// For one interval, the sum of those triangles times each product of two weights.
  Matrix pooled_;
  Vector triangle_;
  Index pooled_interval_ = -1;
};

}  // namespace gausskit
