#pragma once

#include "gausskit/base/neighbours.hpp"
#include "gausskit/regression/inference/inference.hpp"

namespace gausskit {

/// Conditions kLanes points at once, each on neighbours of its own: one small Cholesky factorisation
/// per SIMD lane. One per thread.
class LocalBlock {
 public:
  /// `values` has one row per row of `inputs`; its columns are all predicted. The arguments must outlive the
  /// block.
  LocalBlock(const Kernel& kernel, const Matrix& inputs, const Vector& noise, const Matrix& values,
             Index size);

  /// There may be fewer neighbours than the block's size.
  void set_lane(Index lane, const MatrixView& points, Index row, std::span<const int> neighbours);
  void condition();
  /// After condition(): from now on, what is predicted is the slope along `column`.
  void take_slope(Index column);

  /// Of the function at the point: before and after conditioning.
  const Pack& prior_variance() const { return prior_variance_; }
  const Pack& variance() const { return variance_; }
  /// What the neighbours say of a column of `values`.
  Pack predicted(Index column) const { return dot(row(size_), row(size_ + 1 + column)); }
  /// The weight of each neighbour in that.
  const std::vector<Pack>& weights();

  /// For one column of `values`, after condition(): adds the slope of log N(value; predicted, variance +
  /// noise) in each lane, times `counts`. `by_noise` is each row's noise differentiated by log noise_sd.
  void add_slope(const Pack& residual, const Pack& total_variance, const Pack& counts, const Vector& by_noise,
                 Slope& slope);

 private:
  Pack* row(Index i) { return &rows_[i * stride_]; }
  const Pack* row(Index i) const { return &rows_[i * stride_]; }
  Pack dot(const Pack* a, const Pack* b) const;
  /// k of point i with the points 0 ... i.
  void evaluate_row(Index i, Pack* values, Pack* derivatives);
  /// Forward substitution in four rows, through the first `columns` columns.
  void substitute(Index first, Index columns);
  void subtract_explained();

  const Kernel& kernel_;
  const Matrix& inputs_;
  const Vector& noise_;
  const Matrix& values_;
  /// Rounded up to a multiple of four.
  Index size_, stride_;
  /// Per lane: the neighbours' rows, -1 for none, and then the point's.
  Indices members_;
  /// The neighbours and then the point.
  std::vector<Pack> points_, present_;
  /// L, then L⁻¹ k, then L⁻¹ of each column of values, then L⁻¹ ∂K u for each parameter.
  std::vector<Pack> rows_;
  Index slope_rows_;
  std::vector<Pack> reciprocals_, weights_, scratch_, derivatives_;
  std::vector<PackPair> pairs_;
  Pack prior_variance_, variance_;
};

}  // namespace gausskit
