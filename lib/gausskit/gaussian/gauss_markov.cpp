#include "gausskit/gaussian/gauss_markov.hpp"

#include <Eigen/LU>

#include <array>
#include <cmath>

namespace gausskit {
namespace {

constexpr std::array<double, 5> kFactorials = {1, 1, 2, 6, 24};

/// Σ over a and b of vₐ v_bᵀ moment(a + b), with vₐ = Nᵃ e / a! for the last unit vector e.
template <class Moment>
GaussMarkov::Square integrate_noise(const GaussMarkov::Square& nilpotent, const Moment& moment) {
  const Index n = nilpotent.rows();
  GaussMarkov::Square powers = GaussMarkov::Square::Zero(n, n);
  powers(n - 1, 0) = 1;
  for (Index a = 1; a < n; ++a)
    powers.col(a) = nilpotent.lazyProduct(powers.col(a - 1)).eval() / static_cast<double>(a);
  const GaussMarkov::Square moments =
      GaussMarkov::Square::NullaryExpr(n, n, [&](Index a, Index b) { return moment(a + b); });
  return powers.lazyProduct(moments).eval().lazyProduct(powers.transpose());
}

}  // namespace

GaussMarkov::GaussMarkov(Index order, double decay)
    : order_(order), decay_(decay), shifted_drift_(decay * Square::Identity(order, order)) {
  // F is the companion matrix of (s + decay)^order.
  for (Index i = 0; i < order; ++i) {
    if (i > 0) shifted_drift_(i - 1, i) = 1;
    shifted_drift_(order - 1, i) -=
        kFactorials[order] / (kFactorials[i] * kFactorials[order - i]) * std::pow(decay, order - i);
  }
  drift_powers_[0].setZero().topLeftCorner(order, order) = shifted_drift_;
  drift_powers_[1] = 0.5 * drift_powers_[0] * drift_powers_[0];
  if (decay > 0)
    stationary_ =
        integrate_noise(shifted_drift_, [&](Index k) { return kFactorials[k] / std::pow(2 * decay, k + 1); });
}

GaussMarkov::Square GaussMarkov::transition(double dt) const {
  const Eigen::Matrix3d phi = (decay_ == 0 ? 1 : std::exp(-decay_ * dt)) *
                              (Eigen::Matrix3d::Identity() + dt * (drift_powers_[0] + dt * drift_powers_[1]));
  return phi.topLeftCorner(order_, order_);
}

GaussMarkov::Square GaussMarkov::noise(double dt) const {
  if (decay_ == 0)
    return integrate_noise(shifted_drift_,
                           [&](Index k) { return std::pow(dt, k + 1) / static_cast<double>(k + 1); });
  const Square phi = transition(dt);
  return stationary_ - phi.lazyProduct(stationary_).eval().lazyProduct(phi.transpose());
}

Matrix GaussMarkov::interpolation(double t, double dt) const {
  const Square later = noise(t) * transition(dt - t).transpose() * noise(dt).inverse();
  Matrix both(order_, 2 * order_);
  both << transition(t) - later * transition(dt), later;
  return both;
}

Matrix GaussMarkov::step_precision(double dt) const {
  Matrix miss(order_, 2 * order_);
  miss << -transition(dt), Square::Identity(order_, order_);
  return miss.transpose().lazyProduct(Square(noise(dt).inverse())).eval().lazyProduct(miss);
}

}  // namespace gausskit
