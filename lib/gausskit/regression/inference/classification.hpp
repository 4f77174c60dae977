#pragma once

#include "gausskit/regression/inference/method.hpp"

/// Two classes: the class is the sign of f plus noise of sd 1, so its probability is Φ(f).
/// Expectation propagation stands a Gaussian observation, a "site", in for each label.
namespace gausskit {

/// The target of a row of the second class; the first has minus this. It is also f's typical size.
constexpr double kClassTarget = 2;

/// Infers the sites with `regression`. Its posterior takes the observations from with_sites().
std::shared_ptr<const Method> classifying(std::shared_ptr<const Method> regression);

/// With a solution's sites in place of the labels.
Observations with_sites(Observations data, const Matrix& sites);

}  // namespace gausskit
