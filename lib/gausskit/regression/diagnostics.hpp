#pragma once

#include "gausskit/regression/model.hpp"

/// What a report can tell users of their records.
namespace gausskit {

/// A target far from what the other rows say, such as 25 typed for 0.25.
struct Slip {
  Index line;
  double value, expected;
};

struct Screening {
  /// Rows that look like slips, the worst first.
  Indices slips;
  /// Without those rows' influence.
  Marginals held_out;
  /// Whether they make up most of all errors, and lie far outside the targets' spread.
  bool gross = false;
};

/// The likelihood must stand at the hyperparameters, and is left so.
Screening screen_rows(const Observations& data, const Hyperparameters& hyperparameters,
                      Likelihood& likelihood);

/// In the user's terms.
std::vector<Slip> describe_slips(const Model& model, const Conditioning& conditioning,
                                 const Screening& screening);

/// Whether the targets are two values, as a class written as 0 and 1 is.
bool has_two_values(const Vector& targets);

/// Among several inputs, those that alone all but determine the target, as a copy of it would.
Indices telltale_inputs(const Dataset& data);

/// For each input, the share of the variance of the predictions that is lost when its values are shuffled
/// (the total effect of Sobol). Inputs that act together each get their joint part.
Vector input_importance(const Model& model);

}  // namespace gausskit
