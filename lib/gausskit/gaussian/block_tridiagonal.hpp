#pragma once

#include "gausskit/base/types.hpp"

namespace gausskit {

/// A symmetric positive definite matrix of equal square blocks on and next to the diagonal: the precision
/// of a Markov chain. Factorising and solving take time linear in the number of blocks, and allocate nothing.
class BlockTridiagonal {
 public:
  /// All zero.
  BlockTridiagonal(Index blocks, Index size);

  /// Block (i, i); only its lower triangle is read.
  auto diagonal(Index i) { return panels_.block(0, i * size_, size_, size_); }
  /// Block (i + 1, i).
  auto below(Index i) { return panels_.block(padded_, i * size_, size_, size_); }

  void set_zero() { panels_.setZero(); }
  /// *this = a + scale b.
  void set_sum(const BlockTridiagonal& a, double scale, const BlockTridiagonal& b) {
    panels_ = a.panels_ + scale * b.panels_;
  }

  /// Replaces the matrix with its Cholesky factor. False if it is not positive definite.
  bool factorize();
  /// After factorize(): x <- A⁻¹ x, where column i of x belongs to block i.
  void solve(MatrixRef x);
  /// After factorize(): x <- L⁻ᵀ x, which turns standard normals into a draw with this precision.
  void colour(MatrixRef x);

 private:
  /// L⁻ᵀ of work_, whose entries are still to be divided by the diagonal of L.
  void substitute_back(MatrixRef x);

  Index blocks_, size_, padded_;
  /// Each diagonal block above the block below it, both padded with zero rows to whole SIMD packs.
  /// A factor keeps 0 on and above its diagonal, and the diagonal's reciprocals apart.
  Matrix panels_;
  Vector reciprocals_;
  Matrix work_;
};

}  // namespace gausskit
