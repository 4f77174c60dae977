#pragma once

#include "gausskit/regression/learning/learner.hpp"
#include "gausskit/regression/model.hpp"

namespace gausskit {

struct FitOptions : LearningOptions {
  /// Default: choose_matern().
  std::optional<KernelExpression> kernel;
  std::string mean = "constant";
  /// Default: chosen from the rows, the kernel and the data.
  std::shared_ptr<const Method> method;
  /// Also predict each row from all the others.
  bool leave_one_out = false;
};

struct Fit {
  Model model;
  Index evaluations = 0;
  bool converged = true;
  /// Of each row's target, noise included, if asked for.
  Marginals held_out;
  std::string method_reason;
};

Fit fit(Dataset data, const FitOptions& options, const Monitor& monitor = {});

}  // namespace gausskit
