#pragma once

#include "gausskit/base/types.hpp"

/// Dense Cholesky factorisation and solves, cut into fixed tiles so that the bits do not depend on
/// the thread count. Only the lower triangle of a factor is meaningful.
namespace gausskit {

constexpr Index kTile = 96;

/// Overwrites the lower triangle of A with L, where A = L Lᵀ. False if A is not positive definite.
bool factorize(MatrixRef a);

/// X <- X L⁻ᵀ, so that each row x becomes L⁻¹ x. Serial.
void solve_rows(const MatrixView& factor, MatrixRef rows);

/// L⁻¹ B, for a few columns.
Matrix solve_lower(const MatrixView& factor, const MatrixView& b);

/// L⁻ᵀ B, for a few columns.
Matrix solve_upper(const MatrixView& factor, const MatrixView& b);

/// Writes L⁻ᵀ to the tiles of `upper` on and above the diagonal, and leaves the others alone.
void invert_factor(const MatrixView& factor, MatrixRef upper);

/// log det(L Lᵀ).
double log_determinant(const MatrixView& factor);

/// C += scale A Bᵀ. Serial.
void add_product(MatrixRef c, const MatrixView& a, const MatrixView& b, double scale = 1);

/// The lower triangle of C += scale A Aᵀ, on all threads. Tiles on the diagonal are updated whole.
void add_gram(MatrixRef c, const MatrixView& a, double scale = 1);

/// A B, on all threads.
Matrix multiply(const MatrixView& a, const MatrixView& b);

}  // namespace gausskit
