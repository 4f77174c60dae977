#pragma once

#include "gausskit/regression/fit.hpp"
#include "gausskit/regression/predictor.hpp"

namespace gausskit {

/// The fold of each row, at random and of equal sizes. Where the model counts copies once, they share a fold.
Indices random_folds(const Model& model, Index folds, std::uint64_t seed);

/// Predicts each row from a model fitted, hyperparameters and all, to the other folds.
Prediction cross_validate(const Dataset& data, const Indices& folds, FitOptions options,
                          const Monitor& monitor = {});

/// The leave-one-out predictions of a fit that asked for them.
Prediction held_out_prediction(const Fit& fit);

}  // namespace gausskit
