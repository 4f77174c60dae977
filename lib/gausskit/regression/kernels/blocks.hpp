#pragma once

#include "gausskit/regression/kernels/input_slope.hpp"

/// Kernel matrices, built from strips: many points against one.
namespace gausskit {

/// Evaluates a fixed set of points against one other point at a time. One per thread.
class KernelStrip {
 public:
  KernelStrip(const Kernel& kernel, const MatrixView& points, bool with_derivatives = false);
  KernelStrip(const KernelStrip&) = delete;

  /// From now on the values are the covariances of the slope along `column` at its own points.
  void take_slope(Index column) { slope_.emplace(kernel_, column, std::ssize(other_)); }

  /// Evaluates against row `row` of `others`.
  void evaluate(const MatrixView& others, Index row);

  Index group_count() const { return points_.group_count(); }
  const Pack& value(Index group) const { return values_[group]; }
  const Pack& derivative(Index group, Index parameter) const {
    return derivatives_[group * stride_ + parameter];
  }
  Eigen::Map<const Vector> values() const { return {reinterpret_cast<const double*>(values_.data()), size_}; }

 private:
  const Kernel& kernel_;
  Index size_;
  Index stride_;
  PackedPoints points_;
  std::vector<Pack> other_, values_, derivatives_;
  std::vector<PackPair> pairs_;
  std::optional<InputSlope> slope_;
};

/// out(i, j) = k(left row i, right row j). Serial.
void kernel_block(const Kernel& kernel, const MatrixView& left, const MatrixView& right, MatrixRef out);

/// The lower triangle of k(points, points), with whole tiles on the diagonal, on all threads.
void kernel_lower(const Kernel& kernel, const MatrixView& points, MatrixRef out);

/// k(x, x) for each row and, unless `derivatives` is null, a row of its derivatives.
Vector kernel_diagonal(const Kernel& kernel, const MatrixView& points, Matrix* derivatives = nullptr);

}  // namespace gausskit
