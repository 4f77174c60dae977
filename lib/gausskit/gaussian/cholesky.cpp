#include "gausskit/gaussian/cholesky.hpp"

#include <Eigen/Cholesky>

#include <algorithm>

#include "gausskit/base/parallel.hpp"
#include "gausskit/base/simd.hpp"

namespace gausskit {
namespace {

/// solve_rows within one tile: substitution on strips of rows that stay in registers.
/// Multiplying by the tile's inverse would lose the digits that nearly noiseless fits need.
void substitute(const MatrixView& tile, MatrixRef rows) {
  constexpr Index height = 4 * kLanes;
  using Strip = Eigen::Matrix<double, height, 1>;
  Eigen::Matrix<double, height, kTile> x;
  const Index size = tile.rows();
  for (Index first = 0; first < rows.rows(); first += height) {
    const Index count = std::min(height, rows.rows() - first);
    if (count < height) x.leftCols(size).setZero();
    x.topLeftCorner(count, size) = rows.middleRows(first, count);
    for (Index j = 0; j < size; j += 2) {
      const Index next = std::min(j + 1, size - 1);
      Strip a = x.col(j);
      Strip b = x.col(next);
      for (Index k = 0; k < j; ++k) {
        a -= x.col(k) * tile(j, k);
        b -= x.col(k) * tile(next, k);
      }
      a *= 1 / tile(j, j);
      x.col(next) = (b - a * tile(next, j)) * (1 / tile(next, next));
      x.col(j) = a;
    }
    rows.middleRows(first, count) = x.topLeftCorner(count, size);
  }
}

}  // namespace

void add_product(MatrixRef c, const MatrixView& a, const MatrixView& b, double scale) {
  if (a.cols() > 0) c.noalias() += scale * a * b.transpose();
}

bool factorize(MatrixRef a) {
  const Index n = a.rows();
  for (Index j = 0; j < n; j += kTile) {
    const Index width = std::min(kTile, n - j);
    MatrixRef diagonal = a.block(j, j, width, width);
    bool positive = true;
    parallel_blocks(n - j, kTile, [&](Index first, Index count) {
      add_product(a.block(j + first, j, count, width), a.block(j + first, 0, count, j),
                  a.block(j, 0, width, j), -1);
      if (first == 0) {
        positive =
            Eigen::LLT<MatrixRef>(diagonal).info() == Eigen::Success && diagonal.diagonal().allFinite();
      }
    });
    if (!positive) return false;
    parallel_blocks(n - j - width, kTile, [&](Index first, Index count) {
      substitute(diagonal, a.block(j + width + first, j, count, width));
    });
  }
  return true;
}

void solve_rows(const MatrixView& factor, MatrixRef rows) {
  for (Index j = 0; j < factor.rows(); j += kTile) {
    const Index width = std::min(kTile, factor.rows() - j);
    add_product(rows.middleCols(j, width), rows.leftCols(j), factor.block(j, 0, width, j), -1);
    substitute(factor.block(j, j, width, width), rows.middleCols(j, width));
  }
}

Matrix solve_lower(const MatrixView& factor, const MatrixView& b) {
  Matrix x = b;
  parallel_for(x.cols(), [&](Index j) { factor.triangularView<Eigen::Lower>().solveInPlace(x.col(j)); });
  return x;
}

Matrix solve_upper(const MatrixView& factor, const MatrixView& b) {
  Matrix x = b;
  parallel_for(x.cols(),
               [&](Index j) { factor.transpose().triangularView<Eigen::Upper>().solveInPlace(x.col(j)); });
  return x;
}

void invert_factor(const MatrixView& factor, MatrixRef upper) {
  parallel_blocks(factor.rows(), kTile, [&](Index first, Index count) {
    const Index rest = factor.rows() - first;
    MatrixRef rows = upper.block(first, first, count, rest);
    rows.setZero();
    rows.diagonal().setOnes();
    solve_rows(factor.bottomRightCorner(rest, rest), rows);
  });
}

double log_determinant(const MatrixView& factor) { return 2 * factor.diagonal().array().log().sum(); }

void add_gram(MatrixRef c, const MatrixView& a, double scale) {
  parallel_blocks(c.rows(), kTile, [&](Index first, Index count) {
    const Index rest = c.rows() - first;
    add_product(c.block(first, first, rest, count), a.bottomRows(rest), a.middleRows(first, count), scale);
  });
}

Matrix multiply(const MatrixView& a, const MatrixView& b) {
  Matrix product = Matrix::Zero(a.rows(), b.cols());
  const Matrix transposed = b.transpose();
  parallel_blocks(a.rows(), 2 * kTile, [&](Index first, Index count) {
    add_product(product.middleRows(first, count), a.middleRows(first, count), transposed);
  });
  return product;
}

}  // namespace gausskit
