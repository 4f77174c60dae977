#pragma once

#include "gausskit/base/types.hpp"

namespace gausskit {

/// How the target follows from g = f + noise.
enum class TargetLink {
  Identity,
  Log,     ///< The target is exp(g).
  Probit,  ///< The target is the second class, 1, where g > 0, and otherwise 0.
};

/// What is known of the target in each of some rows. A row's results do not depend on the other rows.
struct Prediction {
  TargetLink link = TargetLink::Identity;
  /// The mean of f, and the variances of f and of the noise. Those are empty where only means were asked for.
  Vector centre, latent_variance, noise_variance;

  Index size() const { return centre.size(); }
  Prediction subset(const Indices& rows) const;
  /// Of g.
  double scale(Index row) const { return std::sqrt(latent_variance(row) + noise_variance(row)); }

  // The rest is in the target's units.

  /// Of a classifier: the probability of the second class.
  Vector mean() const;
  /// Of a new observation, and of the function, which is what new observations average to.
  Vector sd() const;
  Vector latent_sd() const;
  /// The central interval that holds a new observation, or a classifier's true probability, with probability
  /// `level`.
  Matrix interval(double level) const;
  /// The probability that a new observation lies between `low` and `high`.
  Vector probability_within(double low, double high) const;
};

}  // namespace gausskit
