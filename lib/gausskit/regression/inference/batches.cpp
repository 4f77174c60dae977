#include "gausskit/regression/inference/batches.hpp"

#include <algorithm>

#include "gausskit/base/parallel.hpp"
#include "gausskit/regression/kernels/blocks.hpp"

namespace gausskit {

Marginals predict_in_batches(const Points& points, bool with_variance,
                             const std::function<Marginals(const Points&)>& predict) {
  Marginals all{Vector(points.size()), Vector(with_variance ? points.size() : 0)};
  parallel_blocks(points.size(), kBatch, [&](Index first, Index count) {
    Indices rows(kBatch);
    for (Index i = 0; i < kBatch; ++i) rows[i] = first + std::min(i, count - 1);
    const Marginals batch = predict(points.subset(rows));
    all.mean.segment(first, count) = batch.mean.head(count);
    if (with_variance) all.variance.segment(first, count) = batch.variance.head(count).cwiseMax(0);
  });
  return all;
}

Vector prior_variances(const Kernel& kernel, const Points& points) {
  if (!points.along) return kernel_diagonal(kernel, points.inputs);
  const PackedPoints packed(points.inputs);
  InputSlope slope(kernel, *points.along, points.inputs.cols());
  Vector variances(packed.group_count() * kLanes);
  for (Index g = 0; g < packed.group_count(); ++g)
    slope.variance(packed.group(g)).store_aligned(&variances(g * kLanes));
  return variances.head(points.size());
}

Vector weighted_kernel_sum(const Kernel& kernel, const Points& points, const Matrix& centres,
                           const Solution& solution, Matrix* cross) {
  Vector sum = Vector::Zero(points.size());
  for (Index j = 0; j < points.basis.cols(); ++j) sum += solution.coefficients(j) * points.basis.col(j);
  if (cross != nullptr) cross->resize(points.size(), centres.rows());
  KernelStrip strip(kernel, points.inputs);
  if (points.along) strip.take_slope(*points.along);
  for (Index j = 0; j < centres.rows(); ++j) {
    strip.evaluate(centres, j);
    sum += solution.weights(j) * strip.values();
    if (cross != nullptr) cross->col(j) = strip.values();
  }
  return sum;
}

}  // namespace gausskit
