#include "gausskit/robot/spline_path.hpp"

#include <algorithm>
#include <array>

namespace gausskit {

namespace {

/// The Taylor coefficients about the segment's nearer end are differences of its control points, which
/// makes both ends exact. Horner's scheme then shifts them to t.
template <int degree>
void expand_segment(const Matrix& controls, Index segment, double t, Matrix& taylor) {
  const bool backwards = t > 0.5;
  for (Index j = 0; j < controls.rows(); ++j) {
    std::array<double, degree + 1> c;
#pragma GCC unroll 6
    for (int k = 0; k <= degree; ++k) c[k] = controls(j, segment * degree + (backwards ? degree - k : k));
#pragma GCC unroll 6
    for (int k = 1; k <= degree; ++k) {
      const double factor = (backwards ? -1.0 : 1.0) * (degree - k + 1) / k;
#pragma GCC unroll 6
      for (int i = degree; i >= k; --i) c[i] = factor * (c[i] - c[i - 1]);
    }
#pragma GCC unroll 6
    for (int done = 0; done <= degree; ++done) {
#pragma GCC unroll 6
      for (int k = degree - 1; k >= done; --k) c[k] += (backwards ? t - 1 : t) * c[k + 1];
      taylor(j, done) = c[done];
    }
  }
}

}  // namespace

void SplinePath::expand(Index segment, double t, Matrix& taylor) const {
  taylor.resize(controls.rows(), degree + 1);
  (degree == 1   ? expand_segment<1>
   : degree == 3 ? expand_segment<3>
                 : expand_segment<5>)(controls, segment, t, taylor);
}

void SplinePath::expand(double s, Matrix& taylor) const {
  const Index i = std::clamp<Index>(static_cast<Index>(s), 0, segments() - 1);
  expand(i, s - static_cast<double>(i), taylor);
}

double SplinePath::length() const {
  constexpr Index pieces = 8;
  constexpr double gauss = 0.5773502691896258;  // Two-point Gauss-Legendre.
  Matrix taylor;
  double sum = 0;
  for (Index piece = 0; piece < pieces * segments(); ++piece) {
    for (const double side : {-gauss, gauss}) {
      expand((static_cast<double>(piece) + 0.5 + 0.5 * side) / pieces, taylor);
      sum += taylor.col(1).norm() / (2 * pieces);
    }
  }
  return sum;
}

}  // namespace gausskit
