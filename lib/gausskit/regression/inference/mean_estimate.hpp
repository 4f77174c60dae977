#pragma once

#include "gausskit/gaussian/covariance_root.hpp"
#include "gausskit/regression/inference/inference.hpp"

namespace gausskit {

/// Generalised least squares for the coefficients of the mean. Dependent basis columns get 0.
class MeanEstimate {
 public:
  MeanEstimate() = default;
  /// From Hᵀ K⁻¹ H and Hᵀ K⁻¹ y.
  MeanEstimate(const Matrix& precision, const Vector& projection);
  /// From L⁻¹ H and L⁻¹ y, where K = L Lᵀ.
  static MeanEstimate from_whitened(const MatrixView& basis, const Vector& targets);

  /// For uncertainty only, from a solution whose weights are Hᵀ K⁻¹ H.
  static MeanEstimate from_solution(const Solution& solution);

  const Vector& coefficients() const { return coefficients_; }

  /// `unexplained` has a row h(x)ᵀ - k(x)ᵀ K⁻¹ H per point. Returns the U for which U Uᵀ is what not
  /// knowing β adds to their covariance (Rasmussen and Williams, equation 2.42).
  Matrix uncertainty_root(const MatrixView& unexplained) const;

  /// y - H β, from [H y] or from any linear map of it.
  Vector residual_of(const MatrixView& columns) const {
    return columns.rightCols(1) - columns.leftCols(coefficients_.size()) * coefficients_;
  }

  /// basis β + f at some points, from `kriged`: there, the kriging of [H y] and then its variance.
  /// A row's result does not depend on the other rows.
  Marginals complete(const Matrix& kriged, const MatrixView& basis, const Vector& coefficients) const;

  /// Each target given the others, from the diagonal of K⁻¹ and from K⁻¹ [H y].
  Marginals leave_one_out(const Vector& targets, const Vector& inverse_diagonal, const Matrix& solved) const;

 private:
  CovarianceRoot precision_;
  Vector coefficients_;
};

/// A likelihood that is a product of conditionals, at its best β.
struct InnovationFit {
  InnovationFit() = default;
  /// For each row: [H y] less its prediction from earlier rows, and the variance of that.
  InnovationFit(const Matrix& innovations, Vector conditional_variances);

  Vector variances, residuals;
  /// Hᵀ K⁻¹ H.
  Matrix precision;
  MeanEstimate mean;
  std::optional<double> log_likelihood;
};

}  // namespace gausskit
