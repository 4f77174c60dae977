#pragma once

#include "gausskit/regression/inference/inference.hpp"
#include "gausskit/regression/inference/mean_estimate.hpp"

namespace gausskit {

/// By a dense Cholesky factorisation. Holds one n × n matrix.
class ExactLikelihood : public Likelihood {
 public:
  explicit ExactLikelihood(Observations data);

  std::optional<double> evaluate(const Hyperparameters& hyperparameters) override;
  Slope slope() override;
  Solution solution() override { return solution_; }
  Marginals leave_one_out() override;
  void replace_targets(const Vector& targets, const Vector& noise_shape) override {
    std::tie(data_.targets, data_.noise_shape) = std::tie(targets, noise_shape);
    keeps_prior_ = data_.size() <= 1000;
  }

  MatrixView factor() const { return storage_.topLeftCorner(data_.size(), data_.size()); }
  /// L⁻¹ H.
  const Matrix& white_basis() const { return white_basis_; }
  const MeanEstimate& mean_estimate() const { return mean_; }

 private:
  MatrixView inverse_factor();

  Observations data_;
  Hyperparameters hyperparameters_;
  /// L in the lower tiles and, one tile to the right, L⁻ᵀ in the upper ones.
  Matrix storage_;
  bool inverted_ = false;
  /// Targets that are replaced often meet the same kernel again, so a small one is kept.
  bool keeps_prior_ = false;
  Matrix prior_;
  Matrix white_basis_;
  MeanEstimate mean_;
  Solution solution_;
};

/// For a symmetric W and a vector α: tr(W ∂K) and ∂K α for each kernel parameter.
struct KernelContraction {
  Vector traces;
  Matrix products;
};
/// With W = U Uᵀ for an upper triangular U. Neither W nor any ∂K is ever stored whole.
KernelContraction contract_derivatives(const Kernel& kernel, const Matrix& inputs, const MatrixView& upper,
                                       const Vector& alpha);

/// The diagonal of U Uᵀ for an upper triangular U.
Vector gram_diagonal(const MatrixView& upper);

}  // namespace gausskit
