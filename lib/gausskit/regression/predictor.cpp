#include "gausskit/regression/predictor.hpp"

#include "gausskit/base/random.hpp"
#include "gausskit/gaussian/normal.hpp"
#include "gausskit/regression/inference/prior_draws.hpp"

namespace gausskit {
namespace {

/// From streams of its own, so that the functions are the same with and without it.
void add_noise(Matrix& draws, double noise_sd, std::uint64_t seed) {
  if (noise_sd > 0)
    draws += noise_sd * normal_columns(draws.rows(), draws.cols(), seed, std::uint64_t{1} << 40);
}

}  // namespace

Matrix Prediction::interval(double level) const {
  const double z = -normal_quantile(0.5 * (1 - level));
  Matrix ends(mean.size(), 2);
  ends << mean - z * sd, mean + z * sd;
  return ends;
}

Vector Prediction::probability_within(double low, double high) const {
  return Vector::NullaryExpr(mean.size(), [&](Index i) {
    if (sd(i) == 0) return low <= mean(i) && mean(i) <= high ? 1.0 : 0.0;
    return normal_between((low - mean(i)) / sd(i), (high - mean(i)) / sd(i));
  });
}

Predictor::Predictor(const Model& model, bool with_sd)
    : conditioning_(model),
      noise_sd_(model.hyperparameters.noise_sd),
      posterior_(model.method->posterior(conditioning_.observations, model.hyperparameters, model.solution,
                                         with_sd)) {}

Prediction Predictor::predict(const Matrix& inputs) const {
  const Marginals latent = posterior_->predict(points_at(inputs));
  return {latent.mean + conditioning_.mean.known(inputs), latent.variance.cwiseSqrt(),
          (latent.variance.array() + noise_sd_ * noise_sd_).sqrt()};
}

Matrix Predictor::covariance(const Matrix& inputs) const {
  return posterior_->joint(points_at(inputs)).covariance;
}

Matrix Predictor::sample(const Matrix& inputs, Index count, bool with_noise, std::uint64_t seed) const {
  Matrix draws = posterior_->sample(points_at(inputs), count, seed);
  draws.colwise() += conditioning_.mean.known(inputs);
  add_noise(draws, with_noise ? noise_sd_ : 0, seed);
  return draws;
}

Matrix sample_prior(const Kernel& kernel, const Mean& mean, double noise_sd, const Matrix& inputs,
                    Index count, std::uint64_t seed) {
  Matrix draws = prior_draws(kernel, inputs, count, seed).colwise() + mean.known(inputs);
  add_noise(draws, noise_sd, seed);
  return draws;
}

}  // namespace gausskit
