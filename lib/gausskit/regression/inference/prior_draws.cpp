#include "gausskit/regression/inference/prior_draws.hpp"

#include "gausskit/base/memory.hpp"
#include "gausskit/base/random.hpp"
#include "gausskit/gaussian/covariance_root.hpp"
#include "gausskit/regression/inference/vecchia/conditionals.hpp"
#include "gausskit/regression/kernels/blocks.hpp"

namespace gausskit {

Matrix prior_draws(const Kernel& kernel, const Matrix& inputs, Index count, std::uint64_t seed) {
  const Index n = inputs.rows();
  if (n <= kMostDensePoints) {
    Matrix covariance = Matrix::Zero(n, n);
    kernel_lower(kernel, inputs, covariance);
    return draw(Vector::Zero(n), covariance_root(covariance).root, count, seed);
  }
  const Index neighbours = inputs.cols() <= 2 ? 40 : 80;
  require_memory(static_cast<double>(n) * static_cast<double>(12 * neighbours + 16 * count), "these samples",
                 "ask for fewer");
  const Matrix points = Embedding(kernel, inputs.cols()).of(inputs);
  const Indices order = NeighbourTree(points).coarse_to_fine();
  const NeighbourLists lists = earlier_neighbours(points, ranks_in(order), order, neighbours);
  // For a smooth kernel, the weights of neighbours without any noise would magnify rounding from level to
  // level.
  const Vector jitter = 1e-11 * kernel_diagonal(kernel, inputs);
  Vector variances;
  const Matrix weights = neighbour_weights({kernel, inputs, jitter, Matrix(n, 0)}, inputs, lists, variances);
  Matrix draws = normal_columns(n, count, seed).transpose();
  for (Index i = 0; i < n; ++i) {
    auto own = draws.col(order[i]);
    own *= std::sqrt(variances(i));
    for (Index k = 0; k < std::ssize(lists[i]); ++k) own += weights(k, i) * draws.col(lists[i][k]);
  }
  return draws.transpose();
}

}  // namespace gausskit
