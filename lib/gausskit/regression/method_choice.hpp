#pragma once

#include "gausskit/regression/inference/method.hpp"

namespace gausskit {

struct MethodChoice {
  std::shared_ptr<const Method> method;
  /// In a few words, for the report.
  std::string reason;
};

/// What --method auto starts with.
MethodChoice choose_method(const Observations& data, const Kernel& kernel, bool classifies);

/// Once neighbours have found the hyperparameters: inducing points instead, if they would predict better.
std::optional<MethodChoice> prefer_inducing_points(const Observations& data,
                                                   const Hyperparameters& hyperparameters);

}  // namespace gausskit
