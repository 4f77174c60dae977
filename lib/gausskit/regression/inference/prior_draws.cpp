#include "gausskit/regression/inference/prior_draws.hpp"

#include "gausskit/base/memory.hpp"
#include "gausskit/base/random.hpp"
#include "gausskit/gaussian/covariance_root.hpp"
#include "gausskit/regression/kernels/blocks.hpp"

namespace gausskit {

SequentialPrior::SequentialPrior(const Kernel& kernel, const Matrix& inputs) {
  const Index n = inputs.rows();
  const Index neighbours = inputs.cols() <= 2 ? 40 : 80;
  require_memory(12.0 * static_cast<double>(n * neighbours), "these samples", "use fewer rows");
  const Matrix points = Embedding(kernel, inputs.cols()).of(inputs);
  const Indices order = NeighbourTree(points).coarse_to_fine();
  lists_ = earlier_neighbours(points, ranks_in(order), order, neighbours);
  // For a smooth kernel, the weights of neighbours without any noise would magnify rounding from level to
  // level.
  const Vector jitter = 1e-11 * kernel_diagonal(kernel, inputs);
  weights_ = neighbour_weights({kernel, inputs, jitter, Matrix(n, 0)}, inputs, lists_, variances_);
}

Matrix SequentialPrior::draws(Index count, std::uint64_t seed, std::uint64_t first_stream) const {
  require_memory(16 * static_cast<double>(lists_.size()) * static_cast<double>(count), "these samples",
                 "ask for fewer");
  Matrix draws = normal_columns(lists_.size(), count, seed, first_stream).transpose();
  for (Index i = 0; i < lists_.size(); ++i) {
    auto own = draws.col(lists_.rows()[i]);
    own *= std::sqrt(variances_(i));
    for (Index k = 0; k < std::ssize(lists_[i]); ++k) own += weights_(k, i) * draws.col(lists_[i][k]);
  }
  return draws.transpose();
}

Matrix prior_draws(const Kernel& kernel, const Matrix& inputs, Index count, std::uint64_t seed) {
  const Index n = inputs.rows();
  if (n > kMostDensePoints) return SequentialPrior(kernel, inputs).draws(count, seed);
  Matrix covariance = Matrix::Zero(n, n);
  kernel_lower(kernel, inputs, covariance);
  return draw(Vector::Zero(n), covariance_root(covariance).root, count, seed);
}

}  // namespace gausskit
