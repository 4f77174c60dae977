#pragma once

#include "gausskit/planning/cost.hpp"

namespace gausskit {

/// A squared hinge on the path's control points beyond the position limits, and on the states'
/// speeds, per unit of s, beyond theirs.
class LimitCost : public Cost {
 public:
  LimitCost(Vector lower, Vector upper, Vector speeds, double weight)
      : lower_(std::move(lower)), upper_(std::move(upper)), speeds_(std::move(speeds)), weight_(weight) {}

  void add_to(Linearization& sum, const GpTrajectory& trajectory) override;

 private:
  Vector lower_, upper_, speeds_;
  double weight_;
};

}  // namespace gausskit
