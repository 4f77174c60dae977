#include "gausskit/regression/prediction.hpp"

#include "gausskit/gaussian/normal.hpp"

namespace gausskit {
namespace {

/// The sd of a log-normal from its mean and the variance of its logarithm.
Vector log_normal_sd(const Vector& mean, const Vector& variance) {
  return mean.cwiseProduct(variance.unaryExpr([](double value) { return std::sqrt(std::expm1(value)); }));
}

}  // namespace

Prediction Prediction::subset(const Indices& rows) const {
  return {link, centre(rows), latent_variance(rows), noise_variance(rows)};
}

Vector Prediction::mean() const {
  if (link == TargetLink::Identity) return centre;
  return Vector::NullaryExpr(size(), [&](Index i) {
    return link == TargetLink::Log ? std::exp(centre(i) + 0.5 * scale(i) * scale(i))
                                   : normal_cdf(centre(i) / scale(i));
  });
}

Vector Prediction::sd() const {
  const Vector variance = latent_variance + noise_variance;
  return link == TargetLink::Log ? log_normal_sd(mean(), variance) : variance.cwiseSqrt();
}

Vector Prediction::latent_sd() const {
  if (link == TargetLink::Probit) return interval(normal_between(-1, 1)) * Eigen::Vector2d(-0.5, 0.5);
  return link == TargetLink::Log ? log_normal_sd(mean(), latent_variance) : latent_variance.cwiseSqrt();
}

Matrix Prediction::interval(double level) const {
  const double z = -normal_quantile(0.5 * (1 - level));
  return Matrix::NullaryExpr(size(), 2, [&](Index i, Index upper) {
    const double reach = upper == 1 ? z : -z;
    if (link == TargetLink::Probit) return normal_cdf(centre(i) + reach * std::sqrt(latent_variance(i)));
    const double end = centre(i) + reach * scale(i);
    return link == TargetLink::Log ? std::exp(end) : end;
  });
}

Vector Prediction::probability_within(double low, double high) const {
  if (link == TargetLink::Log) {
    low = std::log(std::max(low, 0.0));
    high = std::log(std::max(high, 0.0));
  }
  return Vector::NullaryExpr(size(), [&](Index i) {
    if (scale(i) == 0) return low <= centre(i) && centre(i) <= high ? 1.0 : 0.0;
    return normal_between((low - centre(i)) / scale(i), (high - centre(i)) / scale(i));
  });
}

}  // namespace gausskit
