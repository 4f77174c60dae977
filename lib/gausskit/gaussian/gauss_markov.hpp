#pragma once

#include <array>

#include "gausskit/base/types.hpp"

namespace gausskit {

/// The scalar process x with (d/dt + decay)^order x = white noise of unit density. Its state is x and
/// its first order - 1 derivatives. Without decay, order 2 is the constant-velocity prior and order 3
/// the constant-acceleration prior; with it, the process is Matérn of smoothness order - 1/2.
class GaussMarkov {
 public:
  static constexpr int kMostOrder = 3;
  using Square = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, 0, kMostOrder, kMostOrder>;

  explicit GaussMarkov(Index order, double decay = 0);

  Index order() const { return order_; }
  /// F, for which Φ(dt) = exp(F dt).
  Square drift() const { return shifted_drift_ - decay_ * Square::Identity(order_, order_); }
  /// state(t + dt) = Φ(dt) state(t) + noise of covariance Q(dt).
  Square transition(double dt) const;
  Square noise(double dt) const;
  /// Q(∞), for a process that decays.
  const Square& stationary() const { return stationary_; }

  /// [Λ Ψ]: the mean of the state at `t`, given the states at 0 and `dt`, is Λ state(0) + Ψ state(dt).
  Matrix interpolation(double t, double dt) const;
  /// The precision that one step puts on [state(0); state(dt)]. Steps add up to a block-tridiagonal matrix.
  Matrix step_precision(double dt) const;

 private:
  Index order_;
  double decay_;
  /// F + decay I, which is nilpotent, for the drift matrix F.
  Square shifted_drift_;
  /// That, and half its square.
  std::array<Eigen::Matrix3d, 2> drift_powers_;
  Square stationary_;
};

}  // namespace gausskit
