#include "gausskit/regression/kernels/blocks.hpp"

#include <algorithm>

#include "gausskit/base/parallel.hpp"
#include "gausskit/gaussian/cholesky.hpp"

namespace gausskit {

KernelStrip::KernelStrip(const Kernel& kernel, const MatrixView& points, bool with_derivatives)
    : kernel_(kernel),
      size_(points.rows()),
      stride_(with_derivatives ? kernel.parameter_count() : 0),
      points_(points),
      other_(points.cols()),
      values_(group_count()),
      derivatives_(group_count() * stride_) {
  for (Index g = 0; g < group_count(); ++g) pairs_.push_back({points_.group(g), other_.data()});
}

void KernelStrip::evaluate(const MatrixView& others, Index row) {
  for (Index c = 0; c < others.cols(); ++c) other_[c] = others(row, c);
  if (slope_) return slope_->covariances(pairs_, values_.data());
  kernel_.evaluate(pairs_, values_.data(), stride_ > 0 ? derivatives_.data() : nullptr);
}

void kernel_block(const Kernel& kernel, const MatrixView& left, const MatrixView& right, MatrixRef out) {
  for (Index first = 0; first < left.rows(); first += 2 * kTile) {
    const Index count = std::min(2 * kTile, left.rows() - first);
    KernelStrip strip(kernel, left.middleRows(first, count));
    for (Index j = 0; j < right.rows(); ++j) {
      strip.evaluate(right, j);
      out.col(j).segment(first, count) = strip.values();
    }
  }
}

void kernel_lower(const Kernel& kernel, const MatrixView& points, MatrixRef out) {
  parallel_blocks(points.rows(), kTile, [&](Index first, Index count) {
    const Index rest = points.rows() - first;
    kernel_block(kernel, points.bottomRows(rest), points.middleRows(first, count),
                 out.block(first, first, rest, count));
  });
}

Vector kernel_diagonal(const Kernel& kernel, const MatrixView& points, Matrix* derivatives) {
  const PackedPoints packed(points);
  std::vector<PackPair> pairs;
  for (Index g = 0; g < packed.group_count(); ++g) pairs.push_back({packed.group(g), packed.group(g)});
  std::vector<Pack> values(pairs.size());
  const Index count = derivatives == nullptr ? 0 : kernel.parameter_count();
  std::vector<Pack> slopes(pairs.size() * count);
  kernel.evaluate(pairs, values.data(), count > 0 ? slopes.data() : nullptr);
  if (derivatives != nullptr) {
    *derivatives = Matrix::NullaryExpr(points.rows(), count, [&](Index i, Index p) {
      return lane(slopes[i / kLanes * count + p], i % kLanes);
    });
  }
  return Eigen::Map<const Vector>(reinterpret_cast<const double*>(values.data()), points.rows());
}

}  // namespace gausskit
