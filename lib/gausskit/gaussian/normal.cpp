#include "gausskit/gaussian/normal.hpp"

#include <cmath>
#include <numbers>

#include "gausskit/gaussian/gaussian.hpp"

namespace gausskit {

double normal_pdf(double z) { return std::exp(-0.5 * (z * z + kLogTwoPi)); }

double normal_cdf(double z) { return 0.5 * std::erfc(-z / std::numbers::sqrt2); }

double log_normal_cdf(double z) {
  return z > -30 ? std::log(normal_cdf(z)) : -0.5 * (z * z + kLogTwoPi) - std::log(normal_hazard(-z));
}

double normal_hazard(double z) {
  return z < 30 ? normal_pdf(z) / normal_cdf(-z)
                : z + 1 / (z + 2 / (z + 3 / (z + 4 / z)));  // Laplace's fraction.
}

double normal_between(double low, double high) {
  return low > 0 ? normal_cdf(-low) - normal_cdf(-high) : normal_cdf(high) - normal_cdf(low);
}

double normal_quantile(double p) {
  // Newton's method on log Φ, which is concave, so it converges from any start.
  const double tail = std::fmin(p, 1 - p);
  double z = -std::sqrt(-2 * std::log(2 * tail));
  for (int i = 0; i < 20; ++i) z -= std::log(normal_cdf(z) / tail) * normal_cdf(z) / normal_pdf(z);
  return p > 0.5 ? -z : z;
}

}  // namespace gausskit
