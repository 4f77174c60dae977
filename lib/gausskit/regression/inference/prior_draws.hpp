#pragma once

#include <cstdint>

#include "gausskit/regression/inference/vecchia/conditionals.hpp"

namespace gausskit {

/// Up to this many points, joint draws come from the dense covariance.
constexpr Index kMostDensePoints = 5000;

/// Draws from GP(0, kernel) in linear time and memory: from coarse to fine, each point given its nearest
/// among those before it.
class SequentialPrior {
 public:
  SequentialPrior(const Kernel& kernel, const Matrix& inputs);
  /// One per column, each from a random stream of its own.
  Matrix draws(Index count, std::uint64_t seed, std::uint64_t first_stream = 0) const;

 private:
  NeighbourLists lists_;
  Matrix weights_;
  Vector variances_;
};

/// Joint draws from GP(0, kernel), one per column; sequential past kMostDensePoints.
Matrix prior_draws(const Kernel& kernel, const Matrix& inputs, Index count, std::uint64_t seed);

}  // namespace gausskit
