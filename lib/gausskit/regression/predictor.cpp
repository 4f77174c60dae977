#include "gausskit/regression/predictor.hpp"

#include "gausskit/base/random.hpp"
#include "gausskit/gaussian/normal.hpp"
#include "gausskit/regression/inference/prior_draws.hpp"
#include "gausskit/regression/kernels/input_slope.hpp"

namespace gausskit {
namespace {

/// From streams of its own, so that the functions are the same with and without it.
void add_noise(Matrix& draws, const Vector& sds, std::uint64_t seed) {
  if (!sds.isZero(0))
    draws += sds.asDiagonal() * normal_columns(draws.rows(), draws.cols(), seed, std::uint64_t{1} << 40);
}

/// Points a step to either side of some inputs.
struct Straddle {
  Straddle(const Matrix& inputs, Index column, double step) : ahead(inputs), behind(inputs) {
    const Eigen::ArrayXd steps = (1e-15 * inputs.col(column).array().abs()).max(step);
    ahead.col(column).array() += steps;
    behind.col(column).array() -= steps;
    per_step = (ahead - behind).col(column).cwiseInverse();
  }

  Matrix ahead, behind;
  Vector per_step;
};

/// Turns the slope of the centre into that of the mean. `widening` is the slope of the prediction's scale.
void pass_through_link(Marginals& slope, const Prediction& here, const Vector& widening) {
  const Vector means = here.mean();
  const bool log = here.link == TargetLink::Log;
  for (Index i = 0; i < means.size(); ++i) {
    const double scale = here.scale(i);
    const double by_centre = log ? means(i) : normal_pdf(here.centre(i) / scale) / scale;
    slope.mean(i) = by_centre * (slope.mean(i) + widening(i) * (log ? scale : -here.centre(i) / scale));
    slope.variance(i) *= by_centre * by_centre;
  }
}

}  // namespace

Predictor::Predictor(const Model& model, bool with_sd)
    : model_(model),
      conditioning_(model),
      scales_(model.data.inputs),
      posterior_(model.method->posterior(conditioning_.observations, model.hyperparameters, model.solution,
                                         with_sd)) {}

Prediction Predictor::predict(const Matrix& inputs, const Vector& noise_sds) const {
  return from_latent(posterior_->predict(points_at(inputs)), inputs, noise_sds);
}

Prediction Predictor::from_latent(Marginals latent, const Matrix& inputs, const Vector& noise_sds) const {
  Prediction result{model_.link, latent.mean + conditioning_.mean.known(inputs), std::move(latent.variance)};
  if (result.latent_variance.size() == 0) return result;
  const Vector medians = model_.link == TargetLink::Log
                             ? Vector(result.centre.unaryExpr([](double f) { return std::exp(f); }))
                             : Vector();
  result.noise_variance =
      std::pow(model_.hyperparameters.noise_sd, 2) * model_.noise_shape_at(inputs, medians, noise_sds);
  return result;
}

double Predictor::step_along(Index column) const {
  const double width = scales_.is_constant(column) ? 1 : scales_.sd(column);
  return 1e-4 * std::min(width, shortest_scale(model_.hyperparameters.kernel, column));
}

SlopedPrediction Predictor::predict_with_slopes(const Matrix& inputs, const Indices& columns,
                                                const Vector& noise_sds) const {
  // The kernel's part is exact. The mean function, and a variance under a link, take central differences.
  const Mean& mean = conditioning_.mean;
  std::vector<Points> wanted = {points_at(inputs)};
  for (const Index column : columns) {
    const auto [ahead, behind, per_step] = Straddle(inputs, column, step_along(column));
    wanted.push_back({inputs, per_step.asDiagonal() * (mean.basis(ahead) - mean.basis(behind)), column});
  }
  const std::vector<Marginals> each = posterior_->predict_each(wanted);
  SlopedPrediction result{from_latent(each[0], inputs, noise_sds), {each.begin() + 1, each.end()}};
  for (size_t c = 0; c < columns.size(); ++c) {
    const auto [ahead, behind, per_step] = Straddle(inputs, columns[c], step_along(columns[c]));
    result.slopes[c].mean += per_step.cwiseProduct(mean.known(ahead) - mean.known(behind));
    if (model_.link == TargetLink::Identity) continue;
    const Prediction after = predict(ahead, noise_sds);
    const Prediction before = predict(behind, noise_sds);
    const Vector change =
        Vector::NullaryExpr(inputs.rows(), [&](Index i) { return after.scale(i) - before.scale(i); });
    pass_through_link(result.slopes[c], result.prediction, per_step.cwiseProduct(change));
  }
  return result;
}

Matrix Predictor::covariance(const Matrix& inputs, const Vector& noise_sds) const {
  Matrix covariance = posterior_->joint(points_at(inputs)).covariance;
  if (model_.link != TargetLink::Log) return covariance;
  const Vector means = predict(inputs, noise_sds).mean();
  return (means * means.transpose()).cwiseProduct(covariance.array().expm1().matrix());
}

Matrix Predictor::sample(const Matrix& inputs, Index count, bool with_noise, std::uint64_t seed,
                         const Vector& noise_sds) const {
  Matrix draws = posterior_->sample(points_at(inputs), count, seed);
  draws.colwise() += conditioning_.mean.known(inputs);
  if (model_.link == TargetLink::Identity && !with_noise) return draws;
  const Vector noise =
      model_.link == TargetLink::Log && noise_sds.size() > 0
          ? predict(inputs, noise_sds).noise_variance
          : std::pow(model_.hyperparameters.noise_sd, 2) * model_.noise_shape_at(inputs, {}, noise_sds);
  if (with_noise) add_noise(draws, noise.cwiseSqrt(), seed);
  if (model_.link == TargetLink::Log) return (draws.colwise() + (with_noise ? 0 : 0.5) * noise).array().exp();
  if (model_.link == TargetLink::Identity) return draws;
  return draws.unaryExpr([&](double g) { return with_noise ? static_cast<double>(g > 0) : normal_cdf(g); });
}

Matrix sample_prior(const Kernel& kernel, const Mean& mean, double noise_sd, const Matrix& inputs,
                    Index count, std::uint64_t seed) {
  Matrix draws = prior_draws(kernel, inputs, count, seed).colwise() + mean.known(inputs);
  add_noise(draws, Vector::Constant(inputs.rows(), noise_sd), seed);
  return draws;
}

}  // namespace gausskit
