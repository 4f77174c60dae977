#include "gausskit/imitation/selection.hpp"

#include <algorithm>

#include "gausskit/base/parallel.hpp"
#include "gausskit/imitation/spline.hpp"

namespace gausskit {
namespace {

constexpr Index kSpreadKnots = 30;
const std::vector<double> kStrengths = {0, 0.15, 0.35, 0.6, 0.8, 0.95, 0.995};

/// errors[demonstration][strength]: what a model without that demonstration misses, in the scene's axes.
using HeldOutErrors = std::vector<std::vector<Matrix>>;

HeldOutErrors held_out_errors(const ChannelData& data, const ChannelSettings& settings,
                              const std::vector<double>& strengths) {
  const Index folds = data.size() <= 12 ? data.size() : 5;
  HeldOutErrors errors(data.size());
  parallel_for(folds, [&](Index fold) {
    Indices training = first_indices(data.size());
    std::erase_if(training, [&](Index d) { return d % folds == fold; });
    const std::vector<Matrix> residuals = residuals_of(fit_mixture(data, training, settings), data);
    const Correction correction(data, residuals, training);
    for (Index d = fold; d < data.size(); d += folds) {
      for (const double strength : strengths)
        errors[d].emplace_back(residuals[d] - correction.at(data.plain.scenes[d], strength));
    }
  });
  return errors;
}

/// The mean over demonstrations of the root mean square error, for each strength.
Vector held_out_scores(const ChannelData& data, const ChannelSettings& settings,
                       const std::vector<double>& strengths) {
  // Extra columns have units of their own, so each counts relative to its range.
  Vector weights = Vector::Ones(data.group.dimensions());
  if (data.group.quantity == Quantity::Extra) {
    weights = data.values(0).rowwise().maxCoeff() - data.values(0).rowwise().minCoeff();
    weights = (weights.array() > 0).select(weights.cwiseInverse(), 0);
  }
  Vector scores = Vector::Constant(std::ssize(strengths), 1e-100);
  for (const std::vector<Matrix>& errors : held_out_errors(data, settings, strengths)) {
    for (Index s = 0; s < scores.size(); ++s) scores(s) += (weights.asDiagonal() * errors[s]).norm();
  }
  return scores;
}

/// The likeliest first.
Indices component_choices(Index steps, bool full_em) {
  if (full_em) return {8, 5, 12};
  return {steps / 2, steps / 4, steps / 10};
}

}  // namespace

ChannelSettings choose_settings(const ChannelData& data, ChannelSettings given, bool choose_alignment) {
  const bool framed = data.group.quantity != Quantity::Extra && data.plain.scenes[0].features.size() > 0;
  const Indices counts =
      given.components > 0 ? Indices{given.components} : component_choices(data.phases.size(), given.full_em);
  ChannelSettings best = given;
  best.components = counts[0];
  if (!framed) best.correction = 0;
  if (data.size() < 3) return best;

  // A rival has to win clearly, since with few demonstrations small gains are chance.
  const auto challenge = [&](const ChannelData& judged_on, const ChannelSettings& rival) {
    if (held_out_scores(judged_on, rival, {rival.correction})(0) <
        0.99 * held_out_scores(judged_on, best, {best.correction})(0))
      best = rival;
  };
  if (choose_alignment) {
    ChannelSettings rival = best;
    rival.aligned = true;
    challenge(data, rival);
    // Where timing is most of what differs, a blur of the demonstrations errs least and resembles none.
    const ChannelData warped{data.group,  data.group_index, data.arrangement,
                             data.phases, *data.warped,     data.warped};
    if (held_out_scores(warped, rival, {0})(0) < 0.5 * held_out_scores(data, best, {0})(0)) best = rival;
  }
  // On their own clocks, aligned demonstrations would favour the blur that aligning removes.
  const ChannelData on_one_clock{
      data.group, data.group_index, data.arrangement, data.phases, best.aligned ? *data.warped : data.plain,
      data.warped};
  for (size_t i = 1; i < counts.size(); ++i) {
    ChannelSettings rival = best;
    rival.components = counts[i];
    challenge(on_one_clock, rival);
  }
  if (!framed) return best;

  // For the continuous settings, the mean over a grid weighted by how well each point did is
  // steadier than the winner.
  std::vector<Eigen::Vector4d> grid;
  for (const double shrinkage : {0.25, 0.7, 1.0}) {
    for (const double steadiness : {0.0, 0.5, 1.0}) {
      ChannelSettings point = best;
      point.shrinkage = shrinkage;
      point.steadiness = steadiness;
      const Vector scores = held_out_scores(data, point, kStrengths);
      for (Index s = 0; s < scores.size(); ++s)
        grid.emplace_back(shrinkage, steadiness, kStrengths[s], scores(s));
    }
  }
  const double least = std::ranges::min(grid, {}, [](const Eigen::Vector4d& point) { return point(3); })(3);
  Eigen::Vector3d sum = Eigen::Vector3d::Zero();
  double total = 0;
  for (const Eigen::Vector4d& point : grid) {
    // As if each demonstration were four independent Gaussian errors.
    const double weight = std::pow(least / point(3), 4 * static_cast<double>(data.size()));
    sum += weight * point.head<3>();
    total += weight;
  }
  best.shrinkage = sum(0) / total;
  best.steadiness = sum(1) / total;
  // A few noisy demonstrations can reward a strong correction by chance. A path seldom moves further
  // than its frames do, and with that prior the ridge penalty is at least the squared relative error.
  const double size = data.group.quantity == Quantity::Position ? data.arrangement.extent : 1;
  const double error = held_out_scores(data, best, {0.6})(0) /
                       (static_cast<double>(data.size()) * std::sqrt(data.phases.size()) * size);
  best.correction = std::min(sum(2) / total, kMiddlePenalty / (kMiddlePenalty + 0.5 * error * error));
  return best;
}

Matrix calibrate_spread(const ChannelData& data, const ChannelSettings& settings) {
  const Index d = data.group.dimensions();
  const auto n = static_cast<double>(data.size());
  const bool extra = data.group.quantity == Quantity::Extra;
  // The size of the motion, per coordinate.
  Vector sizes = Vector::Constant(d, data.group.quantity == Quantity::Position ? data.arrangement.extent : 1);
  if (extra) sizes = 0.5 * (data.values(0).rowwise().maxCoeff() - data.values(0).rowwise().minCoeff());
  // One demonstration says nothing of the variation; a tenth of the motion is a cautious guess.
  if (data.size() == 1) return Matrix((0.1 * sizes).cwiseAbs2().asDiagonal()).reshaped().replicate(1, 2);

  Matrix covariances = Matrix::Zero(d * d, data.phases.size());
  for (const std::vector<Matrix>& errors : held_out_errors(data, settings, {settings.correction})) {
    for (Index i = 0; i < covariances.cols(); ++i)
      covariances.col(i) += errors[0].col(i).lazyProduct(errors[0].col(i).transpose()).reshaped() / n;
  }
  Matrix knots = spline_through(covariances, kSpreadKnots);
  // An estimate from n errors is itself uncertain. Pull it towards a sphere, and widen it as a t
  // distribution widens a normal one.
  const double pull = 3 / (n + 3);
  for (Index k = 0; k < knots.cols(); ++k) {
    auto covariance = Matrix::Map(&knots(0, k), d, d);
    const Vector sphere =
        extra ? Vector(covariance.diagonal()) : Vector::Constant(d, covariance.diagonal().mean());
    covariance *= 1 - pull;
    covariance.diagonal() += pull * sphere + 1e-10 * sizes.cwiseAbs2();
  }
  return knots * (1 + 2 / n);
}

}  // namespace gausskit
