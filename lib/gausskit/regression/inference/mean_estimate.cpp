#include "gausskit/regression/inference/mean_estimate.hpp"

#include "gausskit/gaussian/cholesky.hpp"
#include "gausskit/regression/inference/method.hpp"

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

MeanEstimate MeanEstimate::from_solution(const Solution& solution) {
  const Index p = solution.coefficients.size();
  require_weights(solution, p * p);
  return {solution.weights.reshaped(p, p), Vector::Zero(p)};
}

Marginals MeanEstimate::complete(const Matrix& kriged, const MatrixView& basis,
                                 const Vector& coefficients) const {
  const Index p = coefficients.size();
  const Matrix unexplained = basis - kriged.leftCols(p);
  const Matrix root = uncertainty_root(unexplained);
  Marginals result{kriged.col(p), kriged.col(p + 1).cwiseMax(0)};
  for (Index i = 0; i < kriged.rows(); ++i) {
    for (Index j = 0; j < p; ++j)
      result.mean(i) = std::fma(unexplained(i, j), coefficients(j), result.mean(i));
    for (Index j = 0; j < root.cols(); ++j)
      result.variance(i) = std::fma(root(i, j), root(i, j), result.variance(i));
  }
  return result;
}

Marginals MeanEstimate::leave_one_out(const Vector& targets, const Vector& inverse_diagonal,
                                      const Matrix& solved) const {
  // With P = K⁻¹ less the part that estimating β uses up, a held-out row has variance 1 / Pᵢᵢ and
  // misses by (K⁻¹ (y - H β))ᵢ / Pᵢᵢ.
  const Vector used = uncertainty_root(solved.leftCols(coefficients_.size())).rowwise().squaredNorm();
  const Vector variance = (inverse_diagonal - used).cwiseMax(1e-14 * inverse_diagonal).cwiseInverse();
  return {targets - residual_of(solved).cwiseProduct(variance), variance};
}

InnovationFit::InnovationFit(const Matrix& innovations, Vector conditional_variances)
    : variances(std::move(conditional_variances)) {
  const Index p = innovations.cols() - 1;
  const Matrix white = variances.cwiseSqrt().cwiseInverse().asDiagonal() * innovations;
  if (!white.allFinite()) return;
  precision = white.leftCols(p).transpose().lazyProduct(white.leftCols(p));
  mean = MeanEstimate(precision, white.leftCols(p).transpose() * white.col(p));
  residuals = mean.residual_of(innovations);
  const double sum =
      (residuals.array().square() / variances.array() + variances.array().log() + kLogTwoPi).sum();
  if (std::isfinite(sum)) log_likelihood = -0.5 * sum;
}

}  // namespace gausskit
