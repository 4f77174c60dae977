#pragma once

#include <complex>

#include "gausskit/gaussian/gauss_markov.hpp"

namespace gausskit {

/// One summand of a stationary covariance: Re(weight exp(-(damping + i frequency) τ)) for τ ≥ 0, times the
/// correlation of a Gauss-Markov process of the given order and decay.
struct Mode {
  std::complex<double> weight;
  double damping = 0, frequency = 0;
  Index order = 1;
  double decay = 0;
  /// Further damping, from factors without a derivative. Slopes leave it out.
  double roughness = 0;

  Index size() const { return frequency == 0 ? order : 2 * order; }
};

/// The Kalman filter and smoother for a sum of modes, observed with noise at rising times, for several
/// columns of values at once. It carries the state's covariance less the stationary one, so it needs no
/// process noise and inverts nothing: repeated times are like any others.
class KalmanSmoother {
 public:
  explicit KalmanSmoother(const std::vector<Mode>& modes);

  /// Each row's values less their prediction from the rows before it, and the variance of that.
  struct Innovations {
    Matrix values;
    Vector variances;
  };
  Innovations filter(const Vector& times, const Vector& noise, const Matrix& values) {
    return run_filter(times, noise, values, false);
  }

  /// K⁻¹ values and the diagonal of K⁻¹, by the backward pass of Bryson and Frazier. Prepares for at().
  struct Solved {
    Matrix values;
    Vector diagonal;
  };
  Solved smooth(const Vector& times, const Vector& noise, const Matrix& values);

  /// For each time: the posterior mean of each column, and then the variance, of the function or its slope.
  /// Safe to share between threads.
  Matrix at(const Vector& times, bool slope = false) const;

 private:
  /// Block diagonal, by mode. One per thread.
  class Transition;
  Innovations run_filter(const Vector& times, const Vector& noise, const Matrix& values, bool keep);

  std::vector<Mode> modes_;
  Index size_ = 0;
  /// The function is observer · state, and its covariance with the state is `stationary_`.
  Vector observer_, stationary_;
  /// The same for its slope.
  Vector slope_observer_, slope_stationary_;
  Vector times_;
  /// Per row, flattened: [covariance, means] after its update, and the adjoints [N, r] before it.
  Matrix filtered_, adjoints_, gains_;
};

}  // namespace gausskit
