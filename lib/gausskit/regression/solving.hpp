#pragma once

#include "gausskit/regression/fit.hpp"

/// The end of a fit, once the hyperparameters are known.
namespace gausskit {

/// Evaluates with the least jitter that works, rising from none in steps of ten in variance.
void evaluate_with_least_jitter(Likelihood& likelihood, const Observations& data,
                                Hyperparameters& hyperparameters);

/// Fills in the solution, and what else the options ask for, from a likelihood that stands at the model's
/// hyperparameters. Unless it is empty, `screening` was made there.
void complete(Fit& result, const Conditioning& conditioning, Likelihood& likelihood,
              const FitOptions& options, const Monitor& monitor,
              std::optional<Screening> screening = std::nullopt);

}  // namespace gausskit
