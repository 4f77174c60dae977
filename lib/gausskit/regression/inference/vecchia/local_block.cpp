#include "gausskit/regression/inference/vecchia/local_block.hpp"

#include <algorithm>

#include "gausskit/regression/kernels/input_slope.hpp"

namespace gausskit {
namespace {

constexpr Index kRows = 4;

Index whole_rows(Index count) { return block_count(count, kRows) * kRows; }

}  // namespace

LocalBlock::LocalBlock(const Kernel& kernel, const Matrix& inputs, const Vector& noise, const Matrix& values,
                       Index size)
    : kernel_(kernel),
      inputs_(inputs),
      noise_(noise),
      values_(values),
      size_(whole_rows(size)),
      stride_(size_ + 1),
      members_(kLanes * stride_, -1),
      points_(stride_ * inputs.cols(), Pack(0)),
      present_(stride_, Pack(1)),
      slope_rows_(size_ + whole_rows(1 + values.cols())),
      reciprocals_(size_),
      weights_(stride_),
      scratch_(stride_),
      pairs_(stride_) {
  rows_.assign((slope_rows_ + whole_rows(kernel.parameter_count() + 1)) * stride_, Pack(0));
}

void LocalBlock::set_lane(Index at, const MatrixView& points, Index point, std::span<const int> neighbours) {
  const Index d = inputs_.cols();
  for (Index i = 0; i <= size_; ++i) {
    const bool present = i < std::ssize(neighbours);
    members_[at * stride_ + i] = present ? neighbours[i] : i == size_ ? point : -1;
    for (Index c = 0; c < d; ++c)
      lane(points_[i * d + c], at) = present ? inputs_(neighbours[i], c) : points(point, c);
    if (i == size_) break;
    lane(present_[i], at) = present ? 1 : 0;
    lane(scratch_[i], at) = present ? noise_(neighbours[i]) : 0;
    for (Index c = 0; c < values_.cols(); ++c)
      lane(row(size_ + 1 + c)[i], at) = present ? values_(neighbours[i], c) : 0;
  }
}

Pack LocalBlock::dot(const Pack* a, const Pack* b) const {
  Pack even = 0;
  Pack odd = 0;
  for (Index k = 0; k < size_; k += 2) {
    even += a[k] * b[k];
    odd += a[k + 1] * b[k + 1];
  }
  return even + odd;
}

void LocalBlock::evaluate_row(Index i, Pack* values, Pack* derivatives) {
  for (Index j = 0; j <= i; ++j) pairs_[j] = {&points_[i * inputs_.cols()], &points_[j * inputs_.cols()]};
  kernel_.evaluate(std::span(pairs_).first(i + 1), values, derivatives);
}

void LocalBlock::substitute(Index first, Index columns) {
  Pack* const own = row(first);
  const Index stride = stride_;
  for (Index j = 0; j < columns; j += kRows) {
    const Pack* const factor = row(j);
    std::array<Pack, kRows * kRows> sums;
#pragma GCC unroll 16
    for (Index e = 0; e < kRows * kRows; ++e) sums[e] = own[e / kRows * stride + j + e % kRows];
    for (Index k = 0; k < j; ++k) {
#pragma GCC unroll 16
      for (Index e = 0; e < kRows * kRows; ++e)
        sums[e] -= own[e / kRows * stride + k] * factor[e % kRows * stride + k];
    }
    const bool on_diagonal = j == first;
#pragma GCC unroll 4
    for (Index c = 0; c < kRows; ++c) {
      if (on_diagonal) {
        // A neighbour that is absent, or that the others determine to rounding, drops out.
        const Pack pivot = sums[c * kRows + c];
        reciprocals_[j + c] = xsimd::select(pivot > 1e-13 * own[c * stride + j + c],
                                            present_[j + c] / xsimd::sqrt(pivot), Pack(0));
      }
#pragma GCC unroll 4
      for (Index r = 0; r < kRows; ++r) own[r * stride + j + c] = sums[r * kRows + c] *= reciprocals_[j + c];
#pragma GCC unroll 16
      for (Index e = 0; e < kRows * kRows; ++e) {
        if (e % kRows > c) sums[e] -= sums[e / kRows * kRows + c] * factor[e % kRows * stride + j + c];
      }
    }
  }
}

void LocalBlock::condition() {
  for (Index first = 0; first < size_; first += kRows) {
    for (Index i = first; i < first + kRows; ++i) {
      evaluate_row(i, row(i), nullptr);
      row(i)[i] += scratch_[i];
      std::fill(row(i) + i + 1, row(i) + first + kRows, Pack(0));
    }
    substitute(first, first + kRows);
  }
  evaluate_row(size_, row(size_), nullptr);
  for (Index first = size_; first < slope_rows_; first += kRows) substitute(first, size_);
  subtract_explained();
}

void LocalBlock::take_slope(Index column) {
  InputSlope slope(kernel_, column, inputs_.cols());
  slope.covariances(std::span(pairs_).first(size_), row(slope_rows_));
  substitute(slope_rows_, size_);
  std::copy_n(row(slope_rows_), size_, row(size_));
  row(size_)[size_] = slope.variance(pairs_[0].left);
  subtract_explained();
}

void LocalBlock::subtract_explained() {
  prior_variance_ = row(size_)[size_];
  variance_ = prior_variance_ - dot(row(size_), row(size_));
}

const std::vector<Pack>& LocalBlock::weights() {
  std::copy_n(row(size_), size_, weights_.begin());
  for (Index i = size_ - 1; i >= 0; --i) {
    const Pack weight = weights_[i] *= reciprocals_[i];
    for (Index k = 0; k < i; ++k) weights_[k] -= row(i)[k] * weight;
  }
  return weights_;
}

void LocalBlock::add_slope(const Pack& residual, const Pack& total_variance, const Pack& counts,
                           const Vector& by_noise, Slope& slope) {
  // With u = (weights, -1) and v = ∂K u, the variance changes by uᵀ v and the weights by -K⁻¹ v.
  // Guinness (2021) gives the Fisher information in these terms.
  const Index parameters = kernel_.parameter_count();
  weights();
  weights_[size_] = -1;
  derivatives_.resize(stride_ * parameters);
  for (Index i = 0; i <= size_; ++i) {
    evaluate_row(i, scratch_.data(), derivatives_.data());
    const Pack own = weights_[i];
    for (Index p = 0; p < parameters; ++p) {
      Pack* const v = row(slope_rows_ + p);
      Pack sum = derivatives_[i * parameters + p] * own;
      for (Index j = 0; j < i; ++j) {
        const Pack derivative = derivatives_[j * parameters + p];
        sum += derivative * weights_[j];
        v[j] += derivative * own;
      }
      v[i] = sum;
    }
    for (Index at = 0; at < kLanes; ++at) {
      const Index member = members_[at * stride_ + i];
      lane(row(slope_rows_ + parameters)[i], at) = member < 0 ? 0 : by_noise(member) * lane(weights_[i], at);
    }
  }
  for (Index p = 0; p <= parameters; ++p) {
    Pack* const v = row(slope_rows_ + p);
    v[size_] = (dot(v, weights_.data()) - v[size_]) / total_variance;
  }
  for (Index p = 0; p <= parameters; p += kRows) substitute(slope_rows_ + p, size_);
  const Pack precision = 1 / total_variance;
  for (Index p = 0; p <= parameters; ++p) {
    const Pack* const w = row(slope_rows_ + p);
    slope.gradient(p) += lane_sum(counts * (0.5 * w[size_] * (residual * residual * precision - 1) -
                                            residual * precision * dot(w, row(size_ + 1))));
    for (Index q = 0; q <= p; ++q) {
      const Pack* const other = row(slope_rows_ + q);
      slope.information(q, p) = slope.information(p, q) +=
          lane_sum(counts * (precision * dot(w, other) + 0.5 * w[size_] * other[size_]));
    }
  }
}

}  // namespace gausskit
