#pragma once

#include "gausskit/gaussian/covariance_root.hpp"

namespace gausskit {

/// Generalised least squares for the coefficients of the mean. Dependent basis columns get 0.
class MeanEstimate {
 public:
  MeanEstimate() = default;
  /// From Hᵀ K⁻¹ H and Hᵀ K⁻¹ y.
  MeanEstimate(const Matrix& precision, const Vector& projection);
  /// From L⁻¹ H and L⁻¹ y, where K = L Lᵀ.
  static MeanEstimate from_whitened(const MatrixView& basis, const Vector& targets);

  const Vector& coefficients() const { return coefficients_; }

  /// `unexplained` has a row h(x)ᵀ - k(x)ᵀ K⁻¹ H per point. Returns the U for which U Uᵀ is what not
  /// knowing β adds to their covariance (Rasmussen and Williams, equation 2.42).
  Matrix uncertainty_root(const MatrixView& unexplained) const;

 private:
  CovarianceRoot precision_;
  Vector coefficients_;
};

}  // namespace gausskit
