#pragma once

#include "gausskit/regression/noise_shape.hpp"

namespace gausskit {

/// The noise variance as a function of the inputs, with an average of 1, from what the other rows predict of
/// each of `rows` under `fitted`. If `needs_evidence`: nothing unless it explains the residuals clearly
/// better than one variance does.
std::optional<NoiseShape> learn_noise_shape(const Observations& data, const Indices& rows,
                                            const Columns& columns, const Marginals& held_out,
                                            const Hyperparameters& fitted, bool needs_evidence);

enum class NoiseUse { Nowhere, NewRows, Everywhere };

/// From held-out predictions with even noise, what the shape would `change` in their variances, and those of
/// a fit that weighs its rows by it.
NoiseUse best_use_of_shape(const Vector& targets, const Marginals& even, const Vector& change,
                           const Marginals& weighed);

}  // namespace gausskit
