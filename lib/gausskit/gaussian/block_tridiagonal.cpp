#include "gausskit/gaussian/block_tridiagonal.hpp"

#include <cmath>

#include "gausskit/base/simd.hpp"

namespace gausskit {
namespace {

/// Two packs, so that their sums overlap in the pipeline.
constexpr Index kStrip = 2 * kLanes;

/// target -= Σₖ column k of `source` × factor k, over `rows` rows. Columns and factors are `stride` apart.
inline void subtract_columns(double* target, Index rows, const double* source, const double* factors,
                             Index count, Index stride) {
  for (Index r = 0; r < rows; r += kStrip) {
    Pack a = Pack::load_aligned(target + r);
    Pack b = Pack::load_aligned(target + r + kLanes);
    for (Index k = 0; k < count; ++k) {
      const Pack factor = factors[k * stride];
      a -= Pack::load_aligned(source + k * stride + r) * factor;
      b -= Pack::load_aligned(source + k * stride + r + kLanes) * factor;
    }
    a.store_aligned(target + r);
    b.store_aligned(target + r + kLanes);
  }
}

}  // namespace

BlockTridiagonal::BlockTridiagonal(Index blocks, Index size)
    : blocks_(blocks),
      size_(size),
      padded_(block_count(size, kStrip) * kStrip),
      panels_(Matrix::Zero(2 * padded_, blocks * size)),
      reciprocals_(blocks * size),
      work_(padded_, blocks + 1) {}

bool BlockTridiagonal::factorize() {
  const Index stride = panels_.rows();
  for (Index i = 0; i < blocks_; ++i) {
    double* const panel = &panels_(0, i * size_);
    for (Index j = 0; i > 0 && j < size_; ++j) {
      const double* earlier = panel - size_ * stride + padded_;
      subtract_columns(panel + j * stride, padded_, earlier, earlier + j, size_, stride);
    }
    for (Index j = 0; j < size_; ++j) {
      double* const column = panel + j * stride;
      subtract_columns(column, stride, panel, panel + j, j, stride);
      if (!(column[j] > 0)) return false;
      const double reciprocal = reciprocals_(i * size_ + j) = 1 / std::sqrt(column[j]);
      for (Index r = 0; r < stride; r += kLanes) {
        const Pack kept = 1 - leading_lanes(j + 1 - r);
        (Pack::load_aligned(column + r) * kept * reciprocal).store_aligned(column + r);
      }
    }
  }
  return true;
}

void BlockTridiagonal::solve(MatrixRef x) {
  // Block i + 1 follows block i in work_, just as the two halves of a panel's column do.
  const Index stride = panels_.rows();
  work_.setZero();
  work_.topLeftCorner(size_, blocks_) = x;
  for (Index i = 0; i < blocks_; ++i) {
    for (Index j = 0; j < size_; ++j) {
      const double value = work_(j, i) * reciprocals_(i * size_ + j);
      subtract_columns(&work_(0, i), stride, &panels_(0, i * size_ + j), &value, 1, stride);
    }
  }
  substitute_back(x);
}

void BlockTridiagonal::colour(MatrixRef x) {
  work_.setZero();
  work_.topLeftCorner(size_, blocks_) = x.cwiseQuotient(reciprocals_.reshaped(size_, blocks_));
  substitute_back(x);
}

void BlockTridiagonal::substitute_back(MatrixRef x) {
  const Index stride = panels_.rows();
  for (Index i = blocks_ - 1; i >= 0; --i) {
    for (Index j = size_ - 1; j >= 0; --j) {
      const double reciprocal = reciprocals_(i * size_ + j);
      work_(j, i) = (work_(j, i) * reciprocal -
                     panels_.col(i * size_ + j).dot(Vector::MapAligned(&work_(0, i), stride))) *
                    reciprocal;
    }
  }
  x = work_.topLeftCorner(size_, blocks_);
}

}  // namespace gausskit
