#pragma once

#include <doctest/doctest.h>

#include <functional>

#include "gausskit/base/error.hpp"
#include "gausskit/base/random.hpp"

namespace gausskit {

/// The largest difference, relative to the largest expected value or 1.
inline double relative_gap(const Matrix& found, const Matrix& expected) {
  REQUIRE(found.rows() == expected.rows());
  REQUIRE(found.cols() == expected.cols());
  REQUIRE(found.allFinite());
  return found.size() == 0
             ? 0
             : (found - expected).cwiseAbs().maxCoeff() / std::max(1.0, expected.cwiseAbs().maxCoeff());
}

/// The Jacobian by central differences. Every derivative test goes through this.
inline Matrix finite_differences(const std::function<Vector(const Vector&)>& function, const Vector& at,
                                 double step = 1e-5) {
  Matrix jacobian(function(at).size(), at.size());
  for (Index i = 0; i < at.size(); ++i) {
    const Vector shift = step * Vector::Unit(at.size(), i);
    jacobian.col(i) = (function(at + shift) - function(at - shift)) / (2 * step);
  }
  return jacobian;
}

inline Matrix random_covariance(Random& random, Index size, Index rank) {
  const Matrix root = random.normals(size, rank);
  return root * root.transpose();
}

}  // namespace gausskit
