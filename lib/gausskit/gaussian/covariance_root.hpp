#pragma once

#include "gausskit/base/types.hpp"

namespace gausskit {

/// Σ = R Rᵀ for a positive semi-definite Σ, by Cholesky with pivoting. R has one column per
/// independent direction, and its rows `pivots` form a lower triangle.
struct CovarianceRoot {
  Matrix root;
  Indices pivots;

  Index rank() const { return root.cols(); }
  /// The Z with R Z = D on the pivot rows; on every row where D lies in the range of Σ.
  Matrix whiten(const MatrixView& deviations) const;
};

/// Reads the lower triangle. Variable i is taken as determined by the others once its variance
/// given them is a rounding error of `scale(i)`: its own variance, or what that was subtracted from.
CovarianceRoot covariance_root(const Matrix& covariance, const Vector& scale);
CovarianceRoot covariance_root(const Matrix& covariance);

}  // namespace gausskit
