#pragma once

#include "gausskit/regression/diagnostics.hpp"
#include "gausskit/regression/learning/learner.hpp"

namespace gausskit {

enum class NoiseChoice { Auto, Constant, Varying };

struct FitOptions : LearningOptions {
  /// Default: choose_matern() or, with `searches`, search_kernel().
  std::optional<KernelExpression> kernel;
  bool searches = false;
  std::string mean = "constant";
  /// A target that is a category needs Probit.
  TargetLink link = TargetLink::Identity;
  /// Counts only where the noise is learned.
  NoiseChoice noise = NoiseChoice::Auto;
  /// Default: chosen from the rows, the kernel and the data.
  std::shared_ptr<const Method> method;
  /// Also predict each row from all the others.
  bool leave_one_out = false;
  bool find_slips = false;
};

struct Fit {
  Model model;
  Index evaluations = 0;
  bool converged = true;
  std::string method_reason;
  /// If asked for.
  Prediction held_out;
  std::vector<Slip> slips;
};

/// Throws what fit() would about the options and the kinds of data, before any work.
void check_fit(const Dataset& data, const FitOptions& options);

Fit fit(Dataset data, const FitOptions& options, const Monitor& monitor = {});

/// The model with other rows and the same hyperparameters. Of the options, only `method`, `seed`,
/// `leave_one_out` and `find_slips` count.
Fit refit(const Model& model, Dataset data, const FitOptions& options, const Monitor& monitor = {});

}  // namespace gausskit
