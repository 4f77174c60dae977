#pragma once

#include "gausskit/regression/fit.hpp"

namespace gausskit {

struct Folds {
  /// Each row's fold, from 0.
  Indices of_row;
  /// Whether a fold is predicted from the earlier ones only, and the first not at all.
  bool forward = false;

  /// Of those that are predicted.
  Index count() const;
};

/// At random and of equal sizes. Where the model counts copies once, they share a fold.
Folds random_folds(const Model& model, Index count, std::uint64_t seed);
/// Rows with the same value share a fold. There are fewer folds if there are fewer groups.
Folds grouped_folds(const Vector& groups, Index count, std::uint64_t seed);
/// `count` + 1 runs of rising times, as even as they can be without parting equal times.
Folds forward_folds(const Vector& times, Index count);

struct HeldOut {
  Indices rows;
  Prediction prediction;
};

/// Predicts each fold from a model fitted, hyperparameters and all, to the others.
HeldOut cross_validate(const Dataset& data, const Folds& folds, FitOptions options,
                       const Monitor& monitor = {});

}  // namespace gausskit
