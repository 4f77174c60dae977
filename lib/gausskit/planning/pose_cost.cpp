#include "gausskit/planning/pose_cost.hpp"

#include <Eigen/Cholesky>

namespace gausskit {

void PoseCost::add_pose(double s, const ToolPath::Pose& pose) {
  const auto rows_that_whiten = [](const Matrix3d& covariance, Index count) {
    Matrix3d inverse_root = covariance.llt().matrixL().solve(Matrix3d::Identity());
    inverse_root.bottomRows(3 - count).setZero();
    return LaneFrame{broadcast(inverse_root.row(0)),
                     broadcast(inverse_root.row(1)),
                     broadcast(inverse_root.row(2)),
                     {0, 0, 0}};
  };
  const Aim& aim = pose.aim;
  Batch own{frame_of(aim.orientation.value_or(Quaterniond::Identity())),
            rows_that_whiten(pose.covariance, !aim.position ? 0
                                              : aim.flat    ? 2
                                                            : 3),
            rows_that_whiten(pose.turn_covariance, aim.orientation ? 3 : 0)};
  own.pose.origin = broadcast(aim.position.value_or(Vector3d::Zero()));
  const Index lane = poses_++ % kFloatLanes;
  if (lane == 0) batches_.push_back(own);
  const LaneMask from_here = lane_numbers() >= static_cast<float>(lane);
  for (LaneFrame Batch::*frame : {&Batch::pose, &Batch::by_shift, &Batch::by_turn}) {
    for (Point LaneFrame::*point : {&LaneFrame::x, &LaneFrame::y, &LaneFrame::z, &LaneFrame::origin})
      batches_.back().*frame.*point = select(from_here, own.*frame.*point, batches_.back().*frame.*point);
  }
  add_check(s);
}

bool PoseCost::evaluate(Index first) {
  const Batch& batch = batches_[first / kFloatLanes];
  motion_.update(collider_, tool_);
  const Point shift = motion_.frame.origin - batch.pose.origin;
  const auto [turn, scalar] = turn_between(batch.pose, motion_.frame);
  for (const Point& row : {batch.by_shift.x, batch.by_shift.y, batch.by_shift.z}) {
    for (Index j = 0; j < joints_; ++j) jacobian_[j] = row.dot(motion_.linear[j]);
    add_residual(row.dot(shift), LaneMask(true), joints_);
  }
  // A further small turn ω changes the quaternion's vector part v by (w ω + ω × v) / 2.
  for (const Point& row : {batch.by_turn.x, batch.by_turn.y, batch.by_turn.z}) {
    const Point by_rate = row * scalar + turn.cross(row) * Lanes(0.5F);
    for (Index j = 0; j < joints_; ++j) jacobian_[j] = by_rate.dot(motion_.angular[j]);
    add_residual(row.dot(turn), LaneMask(true), joints_);
  }
  return false;
}

}  // namespace gausskit
