// Joint covariances and samples, for any method that can say how it kriges.
#include "gausskit/base/error.hpp"
#include "gausskit/base/memory.hpp"
#include "gausskit/base/parallel.hpp"
#include "gausskit/base/random.hpp"
#include "gausskit/gaussian/cholesky.hpp"
#include "gausskit/gaussian/covariance_root.hpp"
#include "gausskit/regression/inference/inference.hpp"
#include "gausskit/regression/inference/prior_draws.hpp"
#include "gausskit/regression/kernels/blocks.hpp"

namespace gausskit {
namespace {

constexpr std::uint64_t kAnchorStreams = std::uint64_t{1} << 41;
constexpr std::uint64_t kTrialStreams = std::uint64_t{1} << 42;

Matrix cross_covariance(const Kernel& kernel, const MatrixView& left, const MatrixView& right) {
  Matrix cross(left.rows(), right.rows());
  parallel_blocks(left.rows(), 2 * kTile, [&](Index first, Index count) {
    kernel_block(kernel, left.middleRows(first, count), right, cross.middleRows(first, count));
  });
  return cross;
}

/// The covariance of f(points) - W (f(anchors) + noise), plus root rootᵀ.
Matrix error_covariance(const Kernel& kernel, const Matrix& inputs, const Kriging& kriging) {
  const Index m = inputs.rows();
  const Index anchors = kriging.anchors.rows();
  require_memory(
      8.0 * static_cast<double>(m) * static_cast<double>(3 * m + (kriging.optimal ? 0 : 2 * anchors)),
      fmt::format("the joint covariance of {} query rows", m), "use fewer rows");
  const Index width = std::clamp<Index>(4'000'000 / (anchors + 1), 64, 1024);
  Matrix covariance = cross_covariance(kernel, inputs, inputs);
  for (Index first = 0; first < m; first += width) {
    const Index count = std::min(width, m - first);
    covariance.middleCols(first, count) -=
        kriging.apply(cross_covariance(kernel, kriging.anchors, inputs.middleRows(first, count)));
  }
  if (!kriging.optimal) {  // Then the errors are still correlated with the anchors.
    Matrix left = cross_covariance(kernel, kriging.anchors, inputs);
    for (Index first = 0; first < anchors; first += width) {
      const Index count = std::min(width, anchors - first);
      Matrix columns = cross_covariance(kernel, kriging.anchors, kriging.anchors.middleRows(first, count));
      columns.middleRows(first, count).diagonal() += kriging.noise.segment(first, count);
      left.middleRows(first, count) -= kriging.apply(columns).transpose();
    }
    covariance -= kriging.apply(left).transpose();
  }
  add_gram(covariance, kriging.root);
  covariance.diagonal() = covariance.diagonal().cwiseMax(0);
  covariance.triangularView<Eigen::StrictlyUpper>() = covariance.transpose();
  return covariance;
}

/// Among many inputs a sequential prior is too rough, which widens the errors. Returns the factors that give
/// them their `variances`, from trial draws: `errors(count, first stream)`.
Vector width_corrections(const std::function<Matrix(Index, std::uint64_t)>& errors, const Vector& variances,
                         const Vector& rounding) {
  constexpr Index trials = 512;
  constexpr Index together = 64;
  Matrix squares(variances.size(), trials / together);
  parallel_for(squares.cols(), [&](Index group) {
    squares.col(group) = errors(together, kTrialStreams + group * together).rowwise().squaredNorm();
  });
  const Eigen::ArrayXd logs =
      0.5 * (variances + rounding).cwiseQuotient(squares.rowwise().sum() / trials + rounding).array().log();
  // Chance alone gives each a variance of 1 / (2 trials); only the share beyond that is corrected.
  return (std::max(0.0, 1 - 0.5 / trials / logs.square().mean()) * logs).exp();
}

}  // namespace

std::vector<Marginals> Posterior::predict_each(std::span<const Points> wanted) const {
  std::vector<Marginals> each;
  for (const Points& points : wanted) each.push_back(predict(points));
  return each;
}

Gaussian Posterior::joint(const Points& points) const {
  return {predict(points).mean, error_covariance(kernel_, points.inputs, kriging(points))};
}

Matrix Posterior::sample(const Points& points, Index count, std::uint64_t seed) const {
  const Index m = points.size();
  if (m == 0) return {m, count};
  const Marginals marginals = predict(points);
  const Kriging how = kriging(points);
  const Index anchors = how.anchors.rows();
  if (m <= kMostDensePoints && anchors * (how.optimal ? m : anchors) <= 400'000'000) {
    const Matrix covariance = error_covariance(kernel_, points.inputs, how);
    // The covariance is a difference, so its rounding errors are those of the prior's.
    return draw(
        marginals.mean,
        covariance_root(covariance, kernel_diagonal(kernel_, points.inputs).cwiseMax(covariance.diagonal()))
            .root,
        count, seed);
  }
  // Matheron's rule: the mean, plus the error that the method makes on a draw from the prior.
  Matrix everywhere(m + anchors, points.inputs.cols());
  everywhere << points.inputs, how.anchors;
  const SequentialPrior prior(kernel_, everywhere);
  const auto errors = [&](Index columns, std::uint64_t stream) -> Matrix {
    const Matrix values = prior.draws(columns, seed, stream);
    const Matrix normals = normal_columns(anchors + how.root.cols(), columns, seed, kAnchorStreams + stream);
    const Matrix observed =
        values.bottomRows(anchors) + how.noise.cwiseSqrt().asDiagonal() * normals.topRows(anchors);
    return values.topRows(m) - how.apply(observed) + multiply(how.root, normals.bottomRows(how.root.cols()));
  };
  Matrix draws = errors(count, 0);
  if (points.inputs.cols() > 2) {
    const Vector rounding = 1e-9 * kernel_diagonal(kernel_, points.inputs).array() + 1e-300;
    draws.array().colwise() *= width_corrections(errors, marginals.variance, rounding).array();
  }
  return draws.colwise() + marginals.mean;
}

}  // namespace gausskit
