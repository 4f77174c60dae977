#pragma once

#include <optional>

#include "gausskit/gaussian/gaussian.hpp"

namespace gausskit {

/// The same samples as each frame sees them: per frame, one column [phase; coordinates] per sample.
using Views = std::vector<Matrix>;

/// A task-parameterised Gaussian mixture: shared priors, and per frame one Gaussian per component.
struct Mixture {
  Vector priors;
  std::vector<std::vector<Gaussian>> frames;

  Index size() const { return priors.size(); }
};

/// Components from equal half-open bins of phase, with `widening` added to their variances.
Mixture binned_mixture(const Views& views, Index components, const Vector& widening);

/// Narrow components whose responsibilities depend on the phase alone, so that one
/// M-step fits them. The samples are whole demonstrations, one after another, at the same `steps` phases.
Mixture phase_mixture(const Views& views, Index steps, Index components, const Vector& regularization);

struct EmResult {
  Index iterations = 0;
  /// Per sample, of the mixture as it is left.
  double log_likelihood = 0;
};

/// Expectation maximisation: exactly `iterations`, or to convergence.
EmResult expectation_maximization(Mixture& mixture, const Views& views, const Vector& regularization,
                                  std::optional<Index> iterations);

/// Gaussian mixture regression on the phase, with moment-matched covariances.
class PhaseRegression {
 public:
  PhaseRegression(const Vector& priors, const std::vector<Gaussian>& components);

  Gaussian at(double phase) const;

 private:
  Eigen::ArrayXd centres_, precisions_, log_weights_;
  std::vector<Conditional> conditionals_;
};

}  // namespace gausskit
