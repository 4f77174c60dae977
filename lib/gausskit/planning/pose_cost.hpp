#pragma once

#include "gausskit/planning/interpolated_cost.hpp"
#include "gausskit/planning/problem.hpp"

namespace gausskit {

/// Gaussian factors on a tool's pose: the residuals are its errors, in sds.
class PoseCost : public InterpolatedCost {
 public:
  PoseCost(Collider& collider, const GpTrajectory& shape, Chain::Mount tool, double weight)
      : InterpolatedCost(collider, shape, weight), tool_(std::move(tool)), motion_(shape.joints()) {}

  /// In rising s. The covariances must be positive definite.
  void add_pose(double s, const ToolPath::Pose& pose);

 private:
  /// For a batch of checks. The frames hold the wanted poses, and the rows of the two whitening matrices.
  struct Batch {
    LaneFrame pose, by_shift, by_turn;
  };
  bool evaluate(Index first) override;

  Chain::Mount tool_;
  ToolMotion motion_;
  std::vector<Batch> batches_;
  Index poses_ = 0;
};

}  // namespace gausskit
