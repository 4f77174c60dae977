#pragma once

#include <functional>

#include "gausskit/regression/inference/inference.hpp"

namespace gausskit {

/// Every batch of query points is padded to this size, so that each point takes the same path
/// through the SIMD code, and gets the same bits, whatever its neighbours.
constexpr Index kBatch = 192;

/// Applies `predict` to batches of exactly kBatch points, on all threads.
Marginals predict_in_batches(const Points& points, bool with_variance,
                             const std::function<Marginals(const Points&)>& predict);

/// Of what is wanted at the points.
Vector prior_variances(const Kernel& kernel, const Points& points);

/// basis β + Σⱼ k(x, centreⱼ) weightⱼ. Unless it is null, `cross` gets each k(x, centreⱼ).
Vector weighted_kernel_sum(const Kernel& kernel, const Points& points, const Matrix& centres,
                           const Solution& solution, Matrix* cross);

}  // namespace gausskit
