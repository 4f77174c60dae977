#pragma once

#include "gausskit/regression/model.hpp"

namespace gausskit {

/// For each query row. The sds are empty where only means were asked for.
struct Prediction {
  Vector mean;
  /// Of the function, and of a new observation.
  Vector latent_sd, sd;

  /// The ends of the central interval that holds a new observation with probability `level`.
  Matrix interval(double level) const;
  /// The probability that a new observation lies between `low` and `high`.
  Vector probability_within(double low, double high) const;
};

/// A model made ready to predict. Safe to share between threads.
class Predictor {
 public:
  /// Only `with_sd` factorises anything, and only it allows covariance() and sample().
  explicit Predictor(const Model& model, bool with_sd = true);
  Predictor(const Predictor&) = delete;

  Prediction predict(const Matrix& inputs) const;
  /// Of the function.
  Matrix covariance(const Matrix& inputs) const;
  /// Joint draws of the function or of new observations, one per column.
  Matrix sample(const Matrix& inputs, Index count, bool with_noise, std::uint64_t seed) const;

 private:
  Points points_at(const Matrix& inputs) const { return {inputs, conditioning_.mean.basis(inputs)}; }

  Conditioning conditioning_;
  double noise_sd_;
  std::unique_ptr<Posterior> posterior_;
};

/// Joint draws from GP(mean, kernel), plus noise, one per column.
Matrix sample_prior(const Kernel& kernel, const Mean& mean, double noise_sd, const Matrix& inputs,
                    Index count, std::uint64_t seed);

}  // namespace gausskit
