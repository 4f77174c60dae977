#pragma once

#include "gausskit/base/types.hpp"

namespace gausskit {

/// A path in joint space: consecutive Bézier curves, each over a parameter from 0 to 1.
/// The whole path's parameter s runs from 0 to segments().
struct SplinePath {
  static constexpr Index kMostDegree = 5;

  /// 1, 3 or 5.
  Index degree;
  /// One column per control point; neighbouring segments share their end.
  Matrix controls;

  Index segments() const { return (controls.cols() - 1) / degree; }
  auto segment(Index i) const { return controls.middleCols(i * degree, degree + 1); }

  /// Column k of `taylor` becomes the k-th derivative over k!, at parameter t of the segment.
  void expand(Index segment, double t, Matrix& taylor) const;
  /// The same at s.
  void expand(double s, Matrix& taylor) const;
  double length() const;
};

}  // namespace gausskit
