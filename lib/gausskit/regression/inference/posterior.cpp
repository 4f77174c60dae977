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

}  // namespace

Gaussian Posterior::joint(const Points& points) const {
  return {predict(points).mean, error_covariance(kernel_, points.inputs, kriging(points))};
}

Matrix Posterior::sample(const Points& points, Index count, std::uint64_t seed) const {
  const Index m = points.size();
  if (m == 0) return {m, count};
  const Vector mean = predict(points).mean;
  const Kriging how = kriging(points);
  const Index anchors = how.anchors.rows();
  if (m <= kMostDensePoints && anchors * (how.optimal ? m : anchors) <= 400'000'000) {
    const Matrix covariance = error_covariance(kernel_, points.inputs, how);
    // The covariance is a difference, so its rounding errors are those of the prior's.
    return draw(
        mean,
        covariance_root(covariance, kernel_diagonal(kernel_, points.inputs).cwiseMax(covariance.diagonal()))
            .root,
        count, seed);
  }
  // Matheron's rule: the mean, plus the error that the method makes on a draw from the prior.
  Matrix everywhere(m + anchors, points.inputs.cols());
  everywhere << points.inputs, how.anchors;
  const Matrix prior = prior_draws(kernel_, everywhere, count, seed);
  const Matrix normals = normal_columns(anchors + how.root.cols(), count, seed, std::uint64_t{1} << 41);
  const Matrix observed =
      prior.bottomRows(anchors) + how.noise.cwiseSqrt().asDiagonal() * normals.topRows(anchors);
  return (prior.topRows(m) - how.apply(observed) + multiply(how.root, normals.bottomRows(how.root.cols())))
             .colwise() +
         mean;
}

}  // namespace gausskit
