#include "gausskit/regression/inference/mean_estimate.hpp"

#include "gausskit/gaussian/cholesky.hpp"

namespace gausskit {

MeanEstimate::MeanEstimate(const Matrix& precision, const Vector& projection)
    // The precision is a long sum, so its rounding error is well above one ulp.
    : precision_(covariance_root(precision, 100 * precision.diagonal())),
      coefficients_(Vector::Zero(projection.size())) {
  coefficients_(precision_.pivots) =
      solve_upper(precision_.root(precision_.pivots, Eigen::all), precision_.whiten(projection)).col(0);
}

MeanEstimate MeanEstimate::from_whitened(const MatrixView& basis, const Vector& targets) {
  return {multiply(basis.transpose(), basis), basis.transpose() * targets};
}

Matrix MeanEstimate::uncertainty_root(const MatrixView& unexplained) const {
  return precision_.whiten(unexplained.transpose()).transpose();
}

}  // namespace gausskit
