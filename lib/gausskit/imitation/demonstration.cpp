#include "gausskit/imitation/demonstration.hpp"

#include <algorithm>
#include <numbers>

namespace gausskit {

Matrix ColumnGroup::difference(const Matrix& to, const Matrix& from) const {
  if (quantity != Quantity::Orientation) return to - from;
  Matrix change(3, to.cols());
  for (Index i = 0; i < to.cols(); ++i)
    change.col(i) = turn_between(as_quaternion(from.col(i)), as_quaternion(to.col(i)));
  return change;
}

Matrix ColumnGroup::displaced(const Matrix& from, const Matrix& change) const {
  if (quantity != Quantity::Orientation) return from + change;
  Matrix to(4, from.cols());
  for (Index i = 0; i < to.cols(); ++i)
    to.col(i) = as_wxyz(rotation_exp(change.col(i)) * as_quaternion(from.col(i)));
  return to;
}

void make_continuous(Matrix& quaternions) {
  // The first keeps its largest entry positive, a rule that rounding cannot flip as it can the sign of w.
  Index largest = 0;
  (quaternions.col(0).cwiseAbs() + Eigen::Vector4d(3e-3, 2e-3, 1e-3, 0)).maxCoeff(&largest);
  if (quaternions(largest, 0) < 0) quaternions.col(0) *= -1;
  for (Index i = 1; i < quaternions.cols(); ++i) {
    if (quaternions.col(i).dot(quaternions.col(i - 1)) < 0) quaternions.col(i) *= -1;
  }
}

double DemonstrationSet::extent() const {
  if (!has_positions()) return 1;
  double sum = 0;
  for (Index d = 0; d < size(); ++d) {
    const Matrix positions = resample(d, 0, Vector::LinSpaced(100, 0, 1));
    sum += (positions.colwise() - positions.rowwise().mean()).squaredNorm() / 100;
  }
  const double extent = std::sqrt(sum / static_cast<double>(size()));
  return extent > 1e-12 * demonstrations[0].values[0].col(0).norm() ? extent : 1;
}

Matrix DemonstrationSet::resample(Index demonstration, Index group, const Vector& phases) const {
  const Demonstration& source = demonstrations[demonstration];
  const Matrix& values = source.values[group];
  const Vector recorded = source.phases();
  Matrix result(values.rows(), phases.size());
  for (Index i = 0; i < phases.size(); ++i) {
    const auto [before, share] = locate_time(recorded, phases(i));
    result.col(i) = values.col(before) + share * (values.col(before + 1) - values.col(before));
  }
  if (groups[group].quantity == Quantity::Orientation) result.colwise().normalize();
  return result;
}

void unwrap_angles(DemonstrationSet& set) {
  constexpr double turn = 2 * std::numbers::pi;
  for (Index c = 0; c < set.groups.back().width(); ++c) {
    bool wraps = false;
    bool angle = true;
    for (const Demonstration& demonstration : set.demonstrations) {
      const Eigen::ArrayXd values = demonstration.values.back().row(c);
      const Eigen::ArrayXd jumps = (values.tail(values.size() - 1) - values.head(values.size() - 1)).abs();
      wraps = wraps || (jumps > turn - 0.25).any();
      angle = angle && values.minCoeff() > -0.501 * turn && values.maxCoeff() < 1.001 * turn &&
              (jumps < 1 || (jumps > turn - 1 && jumps < 1.001 * turn)).all();
    }
    const double first = set.demonstrations[0].values.back()(c, 0);
    for (Index d = 0; wraps && angle && d < set.size(); ++d) {
      double before = first;
      for (double& value : set.demonstrations[d].values.back().row(c))
        before = value -= turn * std::round((value - before) / turn);
    }
  }
}

void use_endpoint_frames(DemonstrationSet& set, const Monitor& monitor) {
  const auto orientation = std::ranges::find(set.groups, Quantity::Orientation, &ColumnGroup::quantity);
  const bool oriented = orientation != set.groups.end();
  if (!oriented && !set.has_positions()) return;
  double widest = 0;
  for (Demonstration& demonstration : set.demonstrations) {
    const auto frame_at = [&](const std::string& name, Index sample) {
      const Vector3d origin =
          set.has_positions() ? padded(demonstration.values[0].col(sample)) : Vector3d::Zero();
      Matrix3d axes = Matrix3d::Identity();
      if (oriented)
        axes = as_quaternion(demonstration.values[orientation - set.groups.begin()].col(sample)).matrix();
      if (set.dimensions() == 2) axes = nearest_orthogonal(axes, 2, 1);
      return Frame{name, set.dimensions(), oriented, {Pose(axes, origin, set.dimensions())}};
    };
    demonstration.frames = {frame_at("start", 0), frame_at("goal", demonstration.times.size() - 1)};
    widest =
        std::max(widest, (demonstration.frames[0].poses[0].b - demonstration.frames[1].poses[0].b).norm());
  }
  if (set.has_positions() && widest < 0.25 * set.extent()) {
    monitor.warn(
        "every demonstration ends where it began, so no frame marks the object; give its pose with --frames");
  }
}

}  // namespace gausskit
