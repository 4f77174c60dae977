#include "gausskit/regression/inference/inducing_points.hpp"

#include "gausskit/base/parallel.hpp"
#include "gausskit/base/random.hpp"
#include "gausskit/regression/kernels/blocks.hpp"

namespace gausskit {

InducingPoints choose_inducing_points(const Observations& data, const Hyperparameters& hyperparameters,
                                      Index most, double enough, bool give_up) {
  // A pivoted Cholesky factorisation, one kernel column at a time (Burt, Rasmussen and van der Wilk, 2020).

  const Index eligible = std::min(data.size(), std::max<Index>(4 * most, 4000));
  // Further rows, which are never taken, show what is left of outlying rows that were no candidates.
  const Indices candidates = Random(0).choose(data.size(), eligible + 2000);
  const Matrix inputs = data.inputs(candidates, Eigen::all);
  const Index n = inputs.rows();
  const double noise = 1 / hyperparameters.noise_variances(data).cwiseInverse().mean();
  Vector remaining = kernel_diagonal(hyperparameters.kernel, inputs);
  const double rounding = 1e-12 * remaining.maxCoeff();
  Matrix root(n, std::min(most, n));
  KernelStrip strip(hyperparameters.kernel, inputs);
  InducingPoints chosen{{}, HUGE_VAL};
  for (Index k = 0, pivot = 0; k < root.cols() && chosen.unexplained > enough &&
                               (remaining.head(eligible).maxCoeff(&pivot) > rounding || k == 0);
       ++k) {
    strip.evaluate(inputs, pivot);
    const Vector earlier = root.row(pivot).head(k);
    const double scale = 1 / std::sqrt(std::max(remaining(pivot), 1e-300));
    parallel_blocks(n, 512, [&](Index first, Index count) {
      root.col(k).segment(first, count) =
          scale * (strip.values().segment(first, count) - root.block(first, 0, count, k) * earlier);
    });
    remaining = (remaining - root.col(k).cwiseAbs2()).cwiseMax(0);
    chosen.rows.push_back(candidates[pivot]);
    const double outside = n > eligible ? remaining.tail(n - eligible).mean() : 0;
    chosen.unexplained = std::lerp(outside, remaining.head(eligible).mean(),
                                   static_cast<double>(eligible) / static_cast<double>(data.size())) /
                         noise;
    // Even a very smooth kernel's remainder seldom falls faster than the third power of the count.
    if (give_up && k >= 100 &&
        chosen.unexplained * std::pow(static_cast<double>(k) / static_cast<double>(most), 3) > enough)
      break;
  }
  return chosen;
}

}  // namespace gausskit
