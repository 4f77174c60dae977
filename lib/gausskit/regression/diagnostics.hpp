#pragma once

#include "gausskit/regression/model.hpp"

/// What a report can tell users of their records.
namespace gausskit {

/// A target far from what the other rows say, such as 25 typed for 0.25.
struct Slip {
  Index line;
  double value, expected;
};

/// The worst first. The likelihood must stand at the model's hyperparameters, and stands there no longer.
std::vector<Slip> find_slips(const Model& model, const Conditioning& conditioning, Likelihood& likelihood);

/// Among several inputs, those that alone all but determine the target, as a copy of it would.
Indices telltale_inputs(const Dataset& data);

/// For each input, the share of the variance of the predictions that is lost when its values are shuffled
/// (the total effect of Sobol). Inputs that act together each get their joint part.
Vector input_importance(const Model& model);

}  // namespace gausskit
