#pragma once

#include "gausskit/regression/learning/learner.hpp"

namespace gausskit {

/// Of more rows, the search sees this many, and the periodogram all.
constexpr Index kMostSearchedRows = 800;

/// A greedy search over sums of products, by the Bayesian information criterion (Duvenaud et al., 2013).
/// The result's parameters start where the search left them. Without structure it is a vanishing constant.
KernelExpression search_kernel(const Observations& data, const Columns& columns, bool classifies,
                               const LearningOptions& options, const Monitor& monitor);

}  // namespace gausskit
