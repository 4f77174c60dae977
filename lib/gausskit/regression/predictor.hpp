#pragma once

#include "gausskit/regression/model.hpp"

namespace gausskit {

struct SlopedPrediction {
  Prediction prediction;
  /// Of the mean, in the target's units. Their variances are empty without sds.
  std::vector<Marginals> slopes;
};

/// A model made ready to predict. Safe to share between threads; the model must outlive it.
/// `noise_sds` are the query's, for a model with known noise; without them its rows count as free of noise.
class Predictor {
 public:
  /// Only `with_sd` factorises anything. Without it, only a prediction's centres are known.
  explicit Predictor(const Model& model, bool with_sd = true);
  Predictor(const Predictor&) = delete;

  const Model& model() const { return model_; }

  Prediction predict(const Matrix& inputs, const Vector& noise_sds = {}) const;
  /// With the slopes along these numeric inputs. Terms that have no derivative are left out of them.
  SlopedPrediction predict_with_slopes(const Matrix& inputs, const Indices& columns,
                                       const Vector& noise_sds = {}) const;
  /// Of the function, in the target's units.
  Matrix covariance(const Matrix& inputs, const Vector& noise_sds = {}) const;
  /// Joint draws of the function or of new observations, one per column.
  Matrix sample(const Matrix& inputs, Index count, bool with_noise, std::uint64_t seed,
                const Vector& noise_sds = {}) const;

 private:
  Points points_at(const Matrix& inputs) const { return {inputs, conditioning_.mean.basis(inputs)}; }
  Prediction from_latent(Marginals latent, const Matrix& inputs, const Vector& noise_sds) const;
  /// For central differences along `column`.
  double step_along(Index column) const;

  const Model& model_;
  Conditioning conditioning_;
  ColumnScales scales_;
  std::unique_ptr<Posterior> posterior_;
};

/// Joint draws from GP(mean, kernel), plus noise, one per column.
Matrix sample_prior(const Kernel& kernel, const Mean& mean, double noise_sd, const Matrix& inputs,
                    Index count, std::uint64_t seed);

}  // namespace gausskit
