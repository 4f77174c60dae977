#pragma once

#include "gausskit/base/types.hpp"

/// Smooth functions of the phase, as uniform cubic B-splines with one column per knot. Both steps
/// only average, so neither overshoots, and covariances stay positive.
namespace gausskit {

/// Knots from values at evenly spaced phases, one column each.
Matrix spline_through(const Matrix& values, Index knots);

Matrix spline_at(const Matrix& knots, const Vector& phases);

}  // namespace gausskit
