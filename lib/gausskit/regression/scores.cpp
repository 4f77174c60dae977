#include "gausskit/regression/scores.hpp"

#include <algorithm>
#include <numbers>

#include "gausskit/gaussian/normal.hpp"

namespace gausskit {

void Scores::add(const Prediction& prediction, const Vector& actual, double level) {
  const double z_level = -normal_quantile(0.5 * (1 - level));
  for (Index i = 0; i < actual.size(); ++i) {
    if (std::isnan(actual(i))) continue;
    const double error = actual(i) - prediction.mean(i);
    sums_(kRows) += 1;
    sums_(kSquared) += error * error;
    sums_(kAbsolute) += std::abs(error);
    if (prediction.sd.size() == 0) continue;
    // A noiseless model has an sd of 0 at its rows, but no prediction is surer than rounding.
    const double sd =
        std::max({prediction.sd(i), 1e-12 * std::abs(actual(i)), 1e-12 * std::abs(error), 1e-150});
    const double z = error / sd;
    sums_(kSurprise) += 0.5 * (z * z + kLogTwoPi) + std::log(sd);
    sums_(kRanked) += sd * (z * (2 * normal_cdf(z) - 1) + 2 * normal_pdf(z) - std::numbers::inv_sqrtpi);
    sums_(kCovered) += std::abs(z) <= z_level ? 1 : 0;
  }
}

}  // namespace gausskit
