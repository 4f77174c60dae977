#include "gausskit/planning/earlier_motion.hpp"

namespace gausskit {

GpTrajectory bend_earlier(const Problem& problem, const Vector& goal, double duration, Index order) {
  const EarlierMotion& earlier = *problem.earlier;
  const Index d = goal.size();
  const Index n = earlier.states.cols() - 1;
  const auto intervals = static_cast<double>(n);
  GpTrajectory trajectory{order, Matrix::Zero(order * d, n + 1)};
  Matrix& states = trajectory.states;
  states.topRows(2 * d) = earlier.states;
  states.middleRows(d, d) *= earlier.duration() / intervals;
  // Add the prior's mean for the change of goal, and for the start velocity at the new pace.
  const Vector shift = goal - earlier.states.col(n).head(d);
  const Vector push = problem.start_velocity * (duration - earlier.duration());
  for (Index i = 0; i < n; ++i) {
    const double u = static_cast<double>(i) / intervals;
    states.col(i).head(d) += u * u * (3 - 2 * u) * shift + u * (1 - u) * (1 - u) * push;
    states.col(i).segment(d, d) += (6 * u * (1 - u) * shift + (1 - u) * (1 - 3 * u) * push) / intervals;
  }
  states.col(n).setZero();
  states.col(n).head(d) = goal;
  for (Index i = 1; i < n && order > 2; ++i)
    states.col(i).tail(d) = 0.5 * (states.col(i + 1) - states.col(i - 1)).segment(d, d);
  return trajectory;
}

std::optional<TimedPath> rest_of_earlier(const Problem& problem, Index order) {
  // The rows' velocities, joined by straight lines, keep the limits that the trajectory kept.
  const EarlierMotion& earlier = *problem.earlier;
  const Index n = earlier.times.size() - 1;
  const Vector steps = earlier.times.tail(n) - earlier.times.head(n);
  Matrix velocities = earlier.velocities;
  const Eigen::ArrayXXd room = (1 + 1e-9) * (problem.acceleration_limits * steps.transpose()).array() -
                               (velocities.rightCols(n) - velocities.leftCols(n)).array().abs();
  const Eigen::ArrayXXd headroom = (-velocities.cwiseAbs()).colwise() + problem.velocity_limits;
  if (room.minCoeff() < 0 || headroom.minCoeff() < 0 || !velocities.rightCols(1).isZero(0))
    return std::nullopt;
  // They miss its end by a little, which the rows that have room make up for, each by under 1% of its speed.
  const Matrix slack = room.leftCols(n - 1)
                           .min(room.rightCols(n - 1))
                           .min(headroom.min(velocities.array().abs() / 100).middleCols(1, n - 1));
  const Vector miss = earlier.states.topRightCorner(velocities.rows(), 1) - problem.start -
                      0.5 * (velocities.leftCols(n) + velocities.rightCols(n)) * steps;
  const Vector most = 0.5 * slack * (steps.head(n - 1) + steps.tail(n - 1));
  velocities.middleCols(1, n - 1) +=
      (miss.array() / (most.array() + 1e-300)).min(0.5).max(-0.5).matrix().asDiagonal() * slack;

  const Index degree = 2 * order - 1;
  TimedPath timed{{degree, Matrix(velocities.rows(), degree * n + 1)}, {{}, earlier.duration()}};
  Matrix& controls = timed.path.controls;
  controls.col(0) = problem.start;
  for (Index i = 0; i < n; ++i) {
    for (Index k = 1; k <= degree; ++k) {  // A parabola, as a Bézier curve of higher degree.
      const double share = static_cast<double>(k) / static_cast<double>(degree);
      const double bend = 0.5 * static_cast<double>(k - 1) / static_cast<double>(degree - 1);
      controls.col(i * degree + k) =
          controls.col(i * degree) +
          steps(i) * share * ((1 - bend) * velocities.col(i) + bend * velocities.col(i + 1));
    }
    timed.timing.pieces.push_back({earlier.times(i), static_cast<double>(i), 1 / steps(i), 0});
  }
  return timed;
}

}  // namespace gausskit
