#include "gausskit/regression/inference/exact.hpp"

#include <algorithm>
#include <limits>

#include "gausskit/base/memory.hpp"
#include "gausskit/base/parallel.hpp"
#include "gausskit/gaussian/cholesky.hpp"
#include "gausskit/regression/kernels/blocks.hpp"

namespace gausskit {
namespace {

/// The share of one row of tiles in the contraction; `products` covers the rows up to its last.
KernelContraction contract_tile_row(const Kernel& kernel, const Matrix& inputs, const MatrixView& upper,
                                    const Vector& alpha, Index first, Index count) {
  const Index parameters = kernel.parameter_count();
  const Index rest = inputs.rows() - first;
  KernelStrip strip(kernel, inputs.middleRows(first, count), true);
  const Index groups = strip.group_count();
  // Zeros in the padding lanes keep those out of every sum.
  Matrix tile(groups * kLanes, kTile);
  Vector own_alpha = Vector::Zero(tile.rows());
  own_alpha.head(count) = alpha.segment(first, count);
  Matrix own_products = Matrix::Zero(tile.rows(), parameters);
  std::vector<Pack> traces(parameters, Pack(0));
  KernelContraction share{Vector(parameters), Matrix(first + count, parameters)};
  for (Index other = 0; other <= first; other += kTile) {
    const Index width = other == first ? count : kTile;
    tile.setZero();
    add_product(tile.topLeftCorner(count, width), upper.block(first, first, count, rest),
                upper.block(other, first, width, rest), other == first ? 1 : 2);
    for (Index j = 0; j < width; ++j) {
      strip.evaluate(inputs, other + j);
      const Pack other_alpha = alpha(other + j);
      const double* weights = &tile(0, j);
      for (Index p = 0; p < parameters; ++p) {
        Pack trace = 0;
        Pack mirrored = 0;
        double* products = &own_products(0, p);
        for (Index g = 0; g < groups; ++g) {
          const Pack derivative = strip.derivative(g, p);
          trace = xsimd::fma(derivative, Pack::load_aligned(weights + g * kLanes), trace);
          mirrored = xsimd::fma(derivative, Pack::load_aligned(&own_alpha(g * kLanes)), mirrored);
          xsimd::fma(derivative, other_alpha, Pack::load_aligned(products + g * kLanes))
              .store_aligned(products + g * kLanes);
        }
        traces[p] += trace;
        share.products(other + j, p) = lane_sum(mirrored);
      }
    }
  }
  share.products.bottomRows(count) = own_products.topRows(count);
  for (Index p = 0; p < parameters; ++p) share.traces(p) = lane_sum(traces[p]);
  return share;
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
  hyperparameters_ = hyperparameters;
  const Index n = data_.size();
  MatrixRef covariance = storage_.topLeftCorner(n, n);
  kernel_lower(hyperparameters.kernel, data_.inputs, covariance);
  covariance.diagonal() += hyperparameters.noise_variances(data_);
  const Vector rounding = 8 * std::numeric_limits<double>::epsilon() * covariance.diagonal();
  if (!factorize(covariance) || (covariance.diagonal().array().square() < rounding.array()).any())
    return std::nullopt;

  Matrix white(n, data_.basis.cols() + 1);
  white << data_.basis, data_.targets;
  white = solve_lower(covariance, white);
  white_basis_ = white.leftCols(data_.basis.cols());
  mean_ = MeanEstimate::from_whitened(white_basis_, white.rightCols(1));
  const Vector residual = white.rightCols(1) - white_basis_ * mean_.coefficients();
  solution_ = {
      -0.5 * (residual.squaredNorm() + log_determinant(covariance) + static_cast<double>(n) * kLogTwoPi),
      mean_.coefficients(), solve_upper(covariance, residual)};
  if (!std::isfinite(solution_.log_likelihood)) return std::nullopt;
  return solution_.log_likelihood;
}

MatrixView ExactLikelihood::inverse_factor() {
  const MatrixRef upper = storage_.topRightCorner(data_.size(), data_.size());
  invert_factor(factor(), upper);
  return upper;
}

Slope ExactLikelihood::slope() {
  // With α = K⁻¹ (y - H β) and vᵢ = ∂ᵢK α, the gradient is (αᵀ vᵢ - tr(K⁻¹ ∂ᵢK)) / 2. The average of
  // the observed and expected information is vᵢᵀ K⁻¹ vⱼ / 2, which needs no further n³ work.
  const Vector& alpha = solution_.weights;
  const MatrixView upper = inverse_factor();
  const KernelContraction kernel = contract_derivatives(hyperparameters_.kernel, data_.inputs, upper, alpha);
  const Vector by_noise = 2 * hyperparameters_.noise_sd * hyperparameters_.noise_sd * data_.noise_shape;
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
  // With P = K⁻¹ less the part that estimating β uses up, a held-out row has variance 1 / Pᵢᵢ and
  // misses by αᵢ / Pᵢᵢ.
  const Vector inverse = gram_diagonal(inverse_factor());
  const Vector used = mean_.uncertainty_root(solve_upper(factor(), white_basis_)).rowwise().squaredNorm();
  const Vector variance = (inverse - used).cwiseMax(1e-14 * inverse).cwiseInverse();
  return {data_.targets - solution_.weights.cwiseProduct(variance), variance};
}

}  // namespace gausskit
