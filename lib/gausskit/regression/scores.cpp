#include "gausskit/regression/scores.hpp"

#include <algorithm>
#include <numbers>

#include "gausskit/gaussian/gaussian.hpp"
#include "gausskit/gaussian/normal.hpp"

namespace gausskit {

void Scores::add(const Prediction& prediction, const Vector& actual, double level) {
  const double z_level = -normal_quantile(0.5 * (1 - level));
  const bool log = prediction.link == TargetLink::Log;
  const Vector means = prediction.mean();
  for (Index i = 0; i < actual.size(); ++i) {
    if (std::isnan(actual(i)) || (log && actual(i) <= 0)) continue;
    const double error = actual(i) - means(i);
    sums_(kRows) += 1;
    sums_(kSquared) += error * error;
    sums_(kAbsolute) += std::abs(error);
    if (prediction.latent_variance.size() == 0) continue;
    if (prediction.link == TargetLink::Probit) {
      sums_(kSurprise) -= log_normal_cdf((2 * actual(i) - 1) * prediction.centre(i) / prediction.scale(i));
      sums_(kCovered) += (means(i) > 0.5) == (actual(i) == 1) ? 1 : 0;
      continue;
    }
    const double linked = log ? std::log(actual(i)) : actual(i);
    const double miss = linked - prediction.centre(i);
    // A noiseless model has an sd of 0 at its rows, but no prediction is surer than rounding.
    const double sd =
        std::max({prediction.scale(i), 1e-12 * std::abs(linked), 1e-12 * std::abs(miss), 1e-150});
    const double z = miss / sd;
    sums_(kSurprise) += 0.5 * (z * z + kLogTwoPi) + std::log(sd) + (log ? linked : 0);
    // The log-normal form is Baran and Lerch's (2015).
    sums_(kRanked) += log ? actual(i) * (2 * normal_cdf(z) - 1) -
                                2 * means(i) * (normal_cdf(z - sd) - normal_cdf(-sd / std::numbers::sqrt2))
                          : sd * (z * (2 * normal_cdf(z) - 1) + 2 * normal_pdf(z) - std::numbers::inv_sqrtpi);
    sums_(kCovered) += std::abs(z) <= z_level ? 1 : 0;
  }
}

}  // namespace gausskit
