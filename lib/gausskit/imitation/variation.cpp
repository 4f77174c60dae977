#include "gausskit/imitation/variation.hpp"

#include <numbers>

#include "gausskit/gaussian/cholesky.hpp"
#include "gausskit/gaussian/gaussian.hpp"

namespace gausskit {

Matrix variation_features(const Vector& phases, bool derivative) {
  // The Fourier series of a Matérn 5/2 kernel, with a period long enough that the ends are unrelated.
  constexpr Index waves = 48;
  constexpr double length = 0.25;
  constexpr double period = 2;
  const Eigen::ArrayXd frequencies =
      Eigen::ArrayXd::LinSpaced(waves, 0, waves - 1) * (2 * std::numbers::pi / period);
  Eigen::ArrayXd power = (5 / (length * length) + frequencies.square()).pow(-3);
  power(0) /= 2;
  const Eigen::ArrayXd amplitudes =
      (power / power.sum()).sqrt() * (derivative ? frequencies : Eigen::ArrayXd::Ones(waves));
  Matrix features(2 * waves, phases.size());
  for (Index i = 0; i < phases.size(); ++i) {
    const Eigen::ArrayXd angles = frequencies * phases(i) + (derivative ? std::numbers::pi / 2 : 0);
    features.col(i) << amplitudes * angles.cos(), amplitudes * angles.sin();
  }
  return features;
}

Bend::Bend(const Matrix& features, const Indices& fixed, const Vector& level) {
  // Condition the coefficients on the known values and slopes.
  const Index known = std::ssize(fixed) + level.size();
  const Index waves = features.rows();
  Matrix map(waves, known + waves);
  map << features(Eigen::all, fixed), variation_features(level, true), Matrix::Identity(waves, waves);
  const Conditional given =
      conditional({Vector::Zero(known + waves), multiply(map.transpose(), map)}, first_indices(known));
  const Matrix gains = given.gain.transpose() * features;
  const Matrix explained = gains.cwiseProduct(map.leftCols(known).transpose() * features);
  gain = gains.topRows(std::ssize(fixed));
  sd = (features.colwise().squaredNorm() - explained.colwise().sum()).cwiseMax(0).cwiseSqrt();
  sd(fixed).setZero();
}

Matrix blend_weights(const Vector& anchors, const Vector& phases) {
  constexpr double fade = 0.5;  // Past the outer anchors.
  Matrix weights(anchors.size(), phases.size());
  for (Index a = 0; a < anchors.size(); ++a) {
    const Eigen::ArrayXd gaps = anchors.array() - anchors(a);
    const double before = (gaps < 0).any() ? (gaps < 0).select(-gaps, 1).minCoeff() : fade;
    const double after = (gaps > 0).any() ? (gaps > 0).select(gaps, 1).minCoeff() : fade;
    const Eigen::ArrayXd offsets = phases.array() - anchors(a);
    const Eigen::ArrayXd u = (1 - (offsets / after).max(-offsets / before)).max(0);
    weights.row(a) = u.cube() * (10 - 15 * u + 6 * u.square());
  }
  return weights;
}

}  // namespace gausskit
