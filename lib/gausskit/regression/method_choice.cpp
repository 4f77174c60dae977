#include "gausskit/regression/method_choice.hpp"

#include "gausskit/base/error.hpp"
#include "gausskit/regression/inference/inducing_points.hpp"
#include "gausskit/regression/inference/state_space/modes.hpp"

namespace gausskit {
namespace {

/// Learning takes dozens of factorisations and predicting one, so the exact method learns on fewer rows than
/// it takes.
constexpr Index kMostLearningRows = 3000;
constexpr Index kMostExactRows = 6000;
/// Two hundred neighbours cannot average the noise variance down to less than 1/200 of it, and seldom
/// get near that. Inducing points that leave less than this share of it unexplained do better.
constexpr double kLittleUnexplained = 0.02;

}  // namespace

MethodChoice choose_method(const Observations& data, const Kernel& kernel, bool classifies) {
  if (data.size() <= kMostLearningRows)
    return {exact_method(), fmt::format("at most {} rows", kMostLearningRows)};
  const auto is_sum_of_terms = [](const KernelNode& root) {
    return root.op != KernelOperator::Product &&
           std::ranges::all_of(root.children,
                               [](const KernelNode& child) { return child.op == KernelOperator::Term; });
  };
  if (data.inputs.cols() == 1 && has_exact_modes(kernel) && is_sum_of_terms(kernel.root())) {
    return {state_space_method(), "one input and Matérn terms, for which it is exact"};
  }
  if (classifies)
    return {sparse_method(std::nullopt), fmt::format("classes in more than {} rows", kMostLearningRows)};
  if (data.size() <= kMostExactRows) {
    return {exact_method(kMostLearningRows), fmt::format("at most {} rows; hyperparameters from {} of them",
                                                         kMostExactRows, kMostLearningRows)};
  }
  return {vecchia_method(std::nullopt),
          fmt::format("more than {} rows, with detail that inducing points would miss", kMostExactRows)};
}

std::optional<MethodChoice> prefer_inducing_points(const Observations& data,
                                                   const Hyperparameters& hyperparameters) {
  if (hyperparameters.noise_sd == 0) return std::nullopt;
  const InducingPoints points =
      choose_inducing_points(data, hyperparameters, kMostInducingPoints, kLittleUnexplained, true);
  if (points.unexplained > kLittleUnexplained) return std::nullopt;
  return MethodChoice{sparse_method(std::nullopt),
                      "many rows, and a function that is smooth beside the noise"};
}

}  // namespace gausskit
