#include "gausskit/imitation/spline.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace gausskit {
namespace {

/// Calls visit(knot, weight) for the four knots round a phase; those past an end fall on it.
template <class Visit>
void for_each_knot(double phase, Index knots, const Visit& visit) {
  const double place = phase * static_cast<double>(knots - 1);
  const double t = place - std::floor(place);
  const double u = 1 - t;
  const std::array<double, 4> weights = {u * u * u, 4 + t * t * (3 * t - 6), 4 + u * u * (3 * u - 6),
                                         t * t * t};
  for (Index i = 0; i < 4; ++i)
    visit(std::clamp<Index>(static_cast<Index>(std::floor(place)) - 1 + i, 0, knots - 1), weights[i] / 6);
}

}  // namespace

Matrix spline_through(const Matrix& values, Index knots) {
  Matrix sums = Matrix::Zero(values.rows(), knots);
  Vector totals = Vector::Zero(knots);
  for (Index i = 0; i < values.cols(); ++i) {
    for_each_knot(static_cast<double>(i) / static_cast<double>(values.cols() - 1), knots,
                  [&](Index knot, double weight) {
                    for (Index row = 0; row < values.rows(); ++row)
                      sums(row, knot) += weight * values(row, i);
                    totals(knot) += weight;
                  });
  }
  return sums * totals.cwiseInverse().asDiagonal();
}

Matrix spline_at(const Matrix& knots, const Vector& phases) {
  Matrix values = Matrix::Zero(knots.rows(), phases.size());
  for (Index i = 0; i < phases.size(); ++i) {
    for_each_knot(phases(i), knots.cols(), [&](Index knot, double weight) {
      for (Index row = 0; row < values.rows(); ++row) values(row, i) += weight * knots(row, knot);
    });
  }
  return values;
}

}  // namespace gausskit
