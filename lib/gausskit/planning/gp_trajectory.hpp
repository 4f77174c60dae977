#pragma once

#include "gausskit/gaussian/gauss_markov.hpp"
#include "gausskit/robot/spline_path.hpp"

namespace gausskit {

/// The support states of a Gauss-Markov process in each joint, one unit of the parameter s apart.
struct GpTrajectory {
  /// 2 for the constant-velocity prior, 3 for the constant-acceleration prior.
  Index order;
  /// One column per state: the positions, then each of their derivatives by s.
  Matrix states;

  Index joints() const { return states.rows() / order; }
  Index intervals() const { return states.cols() - 1; }

  /// The process's mean between the states, which is a polynomial of degree 2 order - 1.
  SplinePath path() const;
  /// Pulls the inner states in until every control point, and so the whole path, is within bounds.
  void confine(const Vector& lower, const Vector& upper);
};

/// Row k gives a state's k-th control point after it (direction 1) or before it (-1), from its derivatives.
GaussMarkov::Square control_weights(Index order, double direction);

/// Follows a polyline smoothly, from rest to rest, and so cuts its corners a little.
GpTrajectory along_polyline(const Matrix& corners, Index order, Index intervals);

/// Follows a polyline exactly, by stopping at every corner, in about `intervals` intervals and one per edge
/// at least.
GpTrajectory stopping_at(const Matrix& corners, Index order, Index intervals = 1);

}  // namespace gausskit
