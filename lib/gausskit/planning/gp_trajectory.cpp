#include "gausskit/planning/gp_trajectory.hpp"

#include <algorithm>

namespace gausskit {

GaussMarkov::Square control_weights(Index order, double direction) {
  // Control point k of a Bézier curve of degree n is Σᵢ C(k, i) (n - i)! / n! × derivative i.
  const auto n = static_cast<double>(2 * order - 1);
  const Eigen::Matrix3d weights{{1, 0, 0}, {1, direction / n, 0}, {1, 2 * direction / n, 1 / (n * (n - 1))}};
  return weights.topLeftCorner(order, order);
}

SplinePath GpTrajectory::path() const {
  const Index degree = 2 * order - 1;
  SplinePath path{degree, Matrix(joints(), intervals() * degree + 1)};
  for (const Index direction : {1, -1}) {
    const GaussMarkov::Square weights = control_weights(order, static_cast<double>(direction));
    for (Index i = direction > 0 ? 0 : 1; i < intervals() + (direction > 0 ? 0 : 1); ++i) {
      const auto state = Matrix::Map(&states(0, i), joints(), order);
      for (Index k = 0; k < order; ++k)
        path.controls.col(i * degree + direction * k) = state.lazyProduct(weights.row(k).transpose());
    }
  }
  return path;
}

void GpTrajectory::confine(const Vector& lower, const Vector& upper) {
  const std::array<GaussMarkov::Square, 2> sides = {control_weights(order, 1), control_weights(order, -1)};
  for (Index i = 1; i < intervals(); ++i) {
    auto state = Matrix::Map(&states(0, i), joints(), order);
    for (Index j = 0; j < joints(); ++j) {
      state(j, 0) = std::clamp(state(j, 0), lower(j), upper(j));
      double scale = 1;
      for (const GaussMarkov::Square& weights : sides) {
        for (Index k = 1; k < order; ++k) {
          const double offset = state.row(j).dot(weights.row(k)) - state(j, 0);
          const double room = (offset > 0 ? upper(j) : lower(j)) - state(j, 0);
          if (std::abs(offset) > std::abs(room)) scale = std::min(scale, room / offset);
        }
      }
      state.row(j).tail(order - 1) *= scale;
    }
  }
}

GpTrajectory along_polyline(const Matrix& corners, Index order, Index intervals) {
  const Index d = corners.rows();
  Vector distances = Vector::Zero(corners.cols());
  for (Index i = 1; i < corners.cols(); ++i)
    distances(i) = distances(i - 1) + (corners.col(i) - corners.col(i - 1)).norm();

  // Progress is the prior's own mean from rest to rest.
  const auto at = [&](double s, auto position) {
    const double u = s / static_cast<double>(intervals);
    const double distance = distances(corners.cols() - 1) *
                            (order == 2 ? u * u * (3 - 2 * u) : u * u * u * (10 - 15 * u + 6 * u * u));
    const Index edge =
        std::upper_bound(distances.begin() + 1, distances.end() - 1, distance) - distances.begin() - 1;
    const double length = distances(edge + 1) - distances(edge);
    position = corners.col(edge) + (corners.col(edge + 1) - corners.col(edge)) *
                                       (length > 0 ? (distance - distances(edge)) / length : 0);
  };
  GpTrajectory trajectory{order, Matrix::Zero(order * d, intervals + 1)};
  Matrix near(d, 3);
  constexpr double gap = 0.35;
  for (Index i = 1; i < intervals; ++i) {
    for (Index k = 0; k < 3; ++k) at(static_cast<double>(i) + gap * static_cast<double>(k - 1), near.col(k));
    trajectory.states.col(i).head(d) = near.col(1);
    trajectory.states.col(i).segment(d, d) = (near.col(2) - near.col(0)) / (2 * gap);
    if (order > 2)
      trajectory.states.col(i).tail(d) = (near.col(2) - 2 * near.col(1) + near.col(0)) / (gap * gap);
  }
  trajectory.states.col(0).head(d) = corners.col(0);
  trajectory.states.col(intervals).head(d) = corners.rightCols(1);
  return trajectory;
}

GpTrajectory stopping_at(const Matrix& corners, Index order, Index intervals) {
  const Index d = corners.rows();
  const Index edges = corners.cols() - 1;
  const Matrix steps = corners.rightCols(edges) - corners.leftCols(edges);
  // The time that a move from rest to rest takes goes with the root of its length.
  const Eigen::ArrayXd shares = steps.colwise().norm().cwiseSqrt().array() + 1e-100;
  const Eigen::ArrayXd counts = (static_cast<double>(intervals) * shares / shares.sum()).round().max(1);
  GpTrajectory trajectory{order, Matrix::Zero(order * d, static_cast<Index>(counts.sum()) + 1)};
  Index next = 0;
  for (Index e = 0; e <= edges; ++e) {
    trajectory.states.col(next++).head(d) = corners.col(e);
    for (Index k = 1; e < edges && k < static_cast<Index>(counts(e)); ++k, ++next) {
      const Vector progress = GaussMarkov(order).interpolation(static_cast<double>(k), counts(e)).col(order);
      Matrix::Map(&trajectory.states(0, next), d, order) = steps.col(e) * progress.transpose();
      trajectory.states.col(next).head(d) += corners.col(e);
    }
  }
  return trajectory;
}

}  // namespace gausskit
