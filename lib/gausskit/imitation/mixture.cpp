#include "gausskit/imitation/mixture.hpp"

#include <algorithm>
#include <numbers>

#include "gausskit/base/error.hpp"
#include "gausskit/base/text.hpp"

namespace gausskit {

Mixture binned_mixture(const Views& views, Index components, const Vector& widening) {
  if (2 * components > views[0].cols())
    throw Error("-k {} is too many for {}", components, counted(views[0].cols(), "sample"));
  const Vector edges = Vector::NullaryExpr(
      components + 1, [&](Index k) { return static_cast<double>(k) / static_cast<double>(components); });
  std::vector<Indices> bins(components + 1);
  for (Index i = 0; i < views[0].cols(); ++i)
    bins[std::ranges::upper_bound(edges, views[0](0, i)) - edges.begin() - 1].push_back(i);
  Mixture mixture{Vector(components), {views.size(), std::vector<Gaussian>()}};
  for (Index k = 0; k < components; ++k) {
    if (bins[k].size() < 2)
      throw Error("-k {} is too many: part {} of the motion has under two samples", components, k + 1);
    mixture.priors(k) = static_cast<double>(bins[k].size());
    for (size_t p = 0; p < views.size(); ++p) {
      Matrix samples = views[p](Eigen::all, bins[k]);
      Gaussian& component =
          mixture.frames[p].emplace_back(Gaussian{samples.rowwise().mean(), widening.asDiagonal()});
      samples.colwise() -= component.mean;
      component.covariance += samples.lazyProduct(samples.transpose()) / (mixture.priors(k) - 1);
    }
  }
  mixture.priors /= mixture.priors.sum();
  return mixture;
}

Mixture phase_mixture(const Views& views, Index steps, Index components, const Vector& regularization) {
  constexpr double kCrowding = 0.55;
  const Index size = views[0].rows();
  const Index demonstrations = views[0].cols() / steps;
  const auto last = static_cast<double>(steps - 1);
  Mixture mixture{Vector(components), {views.size(), std::vector<Gaussian>()}};
  for (size_t p = 0; p < views.size(); ++p) {
    // The mean and scatter at each step, which the components then pool.
    const Matrix means =
        views[p].reshaped(size * steps, demonstrations).rowwise().mean().reshaped(size, steps);
    Matrix scatters = Matrix::Zero(size * size, steps);
    Vector gap(size);
    const auto add_outer = [&](double* sum, double weight) {
      for (Index j = 0; j < size; ++j) {
        for (Index i = 0; i < size; ++i) *sum++ += weight * gap(i) * gap(j);
      }
    };
    for (Index i = 0; i < views[p].cols(); ++i) {
      gap = views[p].col(i) - means.col(i % steps);
      add_outer(&scatters(0, i % steps), 1 / static_cast<double>(demonstrations));
    }
    for (Index k = 0; k < components; ++k) {
      // In steps. Components crowd towards the ends, where a regression sees only one side and is biased.
      const double angle =
          2 * std::numbers::pi * static_cast<double>(k) / static_cast<double>(components - 1);
      const double centre = last * (angle - kCrowding * std::sin(angle)) / (2 * std::numbers::pi);
      const double spacing = last * (1 - kCrowding * std::cos(angle)) / static_cast<double>(components - 1);
      const auto first = static_cast<Index>(std::max(0.0, centre - 3 * spacing));
      const Index count = std::min(steps, static_cast<Index>(centre + 3 * spacing) + 2) - first;
      const Eigen::ArrayXd offsets = Eigen::ArrayXd::LinSpaced(count, 0, static_cast<double>(count - 1)) +
                                     (static_cast<double>(first) - centre);
      Vector weights = (-0.5 * (offsets / (0.7 * spacing)).square()).exp();
      mixture.priors(k) = weights.sum();
      weights /= weights.sum();
      Gaussian& component = mixture.frames[p].emplace_back(
          Gaussian{means.middleCols(first, count).lazyProduct(weights), regularization.asDiagonal()});
      component.covariance.reshaped() += scatters.middleCols(first, count).lazyProduct(weights);
      for (Index i = 0; i < count; ++i) {
        gap = means.col(first + i) - component.mean;
        add_outer(component.covariance.data(), weights(i));
      }
    }
  }
  mixture.priors /= mixture.priors.sum();
  return mixture;
}

PhaseRegression::PhaseRegression(const Vector& priors, const std::vector<Gaussian>& components)
    : centres_(priors.size()), precisions_(priors.size()) {
  for (Index k = 0; k < priors.size(); ++k) {
    centres_(k) = components[k].mean(0);
    precisions_(k) = 1 / components[k].covariance(0, 0);
    conditionals_.push_back(conditional_on_first(components[k]));
  }
  log_weights_ = priors.array().log() + 0.5 * precisions_.log();
}

Gaussian PhaseRegression::at(double phase) const {
  const Index size = conditionals_[0].rest.size();
  const Eigen::ArrayXd scores = log_weights_ - 0.5 * precisions_ * (phase - centres_).square();
  Index best = 0;
  const double top = scores.maxCoeff(&best);
  const auto mean_of = [&](Index k) {
    return conditionals_[k].rest.mean + conditionals_[k].gain.col(0) * (phase - centres_(k));
  };
  // Moments about the likeliest component's mean, so that a distant origin costs no digits.
  const Vector origin = mean_of(best);
  Gaussian sum{Vector::Zero(size), Matrix::Zero(size, size)};
  Vector gap(size);
  double total = 0;
  for (Index k = 0; k < scores.size(); ++k) {
    if (scores(k) < top - 40) continue;
    const double weight = std::exp(scores(k) - top);
    gap = mean_of(k) - origin;
    total += weight;
    sum.mean += weight * gap;
    sum.covariance += weight * (conditionals_[k].rest.covariance + gap.lazyProduct(gap.transpose()));
  }
  sum.mean /= total;
  sum.covariance = sum.covariance / total - sum.mean.lazyProduct(sum.mean.transpose());
  sum.mean += origin;
  return sum;
}

}  // namespace gausskit
