#include "gausskit/planning/limit_cost.hpp"

#include <algorithm>

namespace gausskit {

void LimitCost::add_to(Linearization& sum, const GpTrajectory& trajectory) {
  const Index d = trajectory.joints();
  const Index order = trajectory.order;
  // Each row is a combination of one joint's derivatives: the control points, then the speed.
  Eigen::Matrix<double, 5, 3> rows = Eigen::Matrix<double, 5, 3>::Zero();
  const Index speed = 2 * order - 2;
  rows.topLeftCorner(order - 1, order) = control_weights(order, 1).bottomRows(order - 1);
  rows.block(order - 1, 0, order - 1, order) = control_weights(order, -1).bottomRows(order - 1);
  rows(speed, 1) = 1;
  for (Index i = 1; i < trajectory.intervals(); ++i) {
    for (Index j = 0; j < d; ++j) {
      const Eigen::Vector3d state(trajectory.states(j, i), trajectory.states(d + j, i),
                                  order > 2 ? trajectory.states(2 * d + j, i) : 0);
      for (Index r = 0; r <= speed; ++r) {
        const double value = rows.row(r).dot(state);
        const double excess = value - (r == speed ? std::clamp(value, -speeds_(j), speeds_(j))
                                                  : std::clamp(value, lower_(j), upper_(j)));
        if (excess == 0) continue;
        sum.cost += 0.5 * weight_ * excess * excess;
        for (Index a = 0; a < order; ++a) {
          sum.gradient(a * d + j, i) += weight_ * excess * rows(r, a);
          for (Index b = 0; b <= a; ++b)
            sum.curvature.diagonal(i - 1)(a * d + j, b * d + j) += weight_ * rows(r, a) * rows(r, b);
        }
      }
    }
  }
}

}  // namespace gausskit
