#include "gausskit/regression/inference/exact.hpp"

#include <algorithm>
#include <limits>

#include "gausskit/base/memory.hpp"
#include "gausskit/base/parallel.hpp"
#include "gausskit/gaussian/cholesky.hpp"
#include "gausskit/regression/inference/contraction.hpp"

namespace gausskit {
namespace {

/// The share of one row of tiles in the contraction; `products` covers the rows up to its last.
KernelContraction contract_tile_row(const Kernel& kernel, const Matrix& inputs, const MatrixView& upper,
                                    const Vector& alpha, Index first, Index count) {
  const Index rest = inputs.rows() - first;
  Contraction contraction(kernel, inputs.middleRows(first, count), alpha.segment(first, count));
  Matrix products(first + count, kernel.parameter_count());
  Matrix tile;
  for (Index other = 0; other <= first; other += kTile) {
    const Index width = other == first ? count : kTile;
    tile.setZero(count, width);
    add_product(tile, upper.block(first, first, count, rest), upper.block(other, first, width, rest),
                other == first ? 1 : 2);
    contraction.add(inputs.middleRows(other, width), tile, alpha.segment(other, width),
                    products.middleRows(other, width));
  }
  products.bottomRows(count) = contraction.products();
  return {contraction.traces(), products};
}

}  // namespace

KernelContraction contract_derivatives(const Kernel& kernel, const Matrix& inputs, const MatrixView& upper,
                                       const Vector& alpha) {
  const Index n = inputs.rows();
  std::vector<KernelContraction> shares(block_count(n, kTile));
  parallel_for(std::ssize(shares), [&](Index task) {
    const Index row = std::ssize(shares) - 1 - task;  // Longest first.
    shares[row] =
        contract_tile_row(kernel, inputs, upper, alpha, row * kTile, std::min(kTile, n - row * kTile));
  });
  KernelContraction total{Vector::Zero(kernel.parameter_count()), Matrix::Zero(n, kernel.parameter_count())};
  for (const KernelContraction& share : shares) {
    total.traces += share.traces;
    total.products.topRows(share.products.rows()) += share.products;
  }
  return total;
}

Vector gram_diagonal(const MatrixView& upper) {
  Vector diagonal = Vector::Zero(upper.rows());
  for (Index j = 0; j < upper.cols(); ++j) diagonal.head(j + 1) += upper.col(j).head(j + 1).cwiseAbs2();
  return diagonal;
}

ExactLikelihood::ExactLikelihood(Observations data) : data_(std::move(data)) {
  // Columns that start on a cache line, and not all in the same cache set.
  const Index lines = block_count(data_.size(), 8) | 1;
  storage_ = large_matrix(8 * lines, data_.size() + kTile);
}

std::optional<double> ExactLikelihood::evaluate(const Hyperparameters& hyperparameters) {
  const bool same_kernel = prior_.size() > 0 && hyperparameters.kernel == hyperparameters_.kernel;
  hyperparameters_ = hyperparameters;
  inverted_ = false;
  const Index n = data_.size();
  MatrixRef covariance = storage_.topLeftCorner(n, n);
  if (same_kernel) {
    covariance = prior_;
  } else {
    kernel_lower(hyperparameters.kernel, data_.inputs, covariance);
    if (keeps_prior_) prior_ = covariance;
  }
  covariance.diagonal() += hyperparameters.noise_variances(data_);
  const Vector rounding = 8 * std::numeric_limits<double>::epsilon() * covariance.diagonal();
  if (!factorize(covariance) || (covariance.diagonal().array().square() < rounding.array()).any())
    return std::nullopt;

  const Matrix white = solve_lower(covariance, data_.basis_and_targets());
  white_basis_ = white.leftCols(data_.basis.cols());
  mean_ = MeanEstimate::from_whitened(white_basis_, white.rightCols(1));
  const Vector residual = mean_.residual_of(white);
  solution_ = {
      -0.5 * (residual.squaredNorm() + log_determinant(covariance) + static_cast<double>(n) * kLogTwoPi),
      mean_.coefficients(), solve_upper(covariance, residual)};
  if (!std::isfinite(solution_.log_likelihood)) return std::nullopt;
  return solution_.log_likelihood;
}

MatrixView ExactLikelihood::inverse_factor() {
  const MatrixRef upper = storage_.topRightCorner(data_.size(), data_.size());
  if (!std::exchange(inverted_, true)) invert_factor(factor(), upper);
  return upper;
}

Slope ExactLikelihood::slope() {
  // With α = K⁻¹ (y - H β) and vᵢ = ∂ᵢK α, the gradient is (αᵀ vᵢ - tr(K⁻¹ ∂ᵢK)) / 2. The average of
  // the observed and expected information is vᵢᵀ K⁻¹ vⱼ / 2, which needs no further n³ work.
  const Vector& alpha = solution_.weights;
  const MatrixView upper = inverse_factor();
  const KernelContraction kernel = contract_derivatives(hyperparameters_.kernel, data_.inputs, upper, alpha);
  const Vector by_noise = hyperparameters_.noise_derivatives(data_);
  Vector traces(kernel.traces.size() + 1);
  traces << kernel.traces, gram_diagonal(upper).dot(by_noise);
  Matrix products(traces.size(), data_.size());
  products << kernel.products.transpose(), by_noise.cwiseProduct(alpha).transpose();
  Slope result{0.5 * (products * alpha - traces), Matrix::Zero(traces.size(), traces.size())};
  solve_rows(factor(), products);
  add_product(result.information, products, products, 0.5);
  return result;
}

Marginals ExactLikelihood::leave_one_out() {
  return mean_.leave_one_out(data_.targets, gram_diagonal(inverse_factor()),
                             solve_upper(factor(), solve_lower(factor(), data_.basis_and_targets())));
}

}  // namespace gausskit
