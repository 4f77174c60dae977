#include "gausskit/regression/solving.hpp"

#include <algorithm>

#include "gausskit/base/error.hpp"
#include "gausskit/regression/copies.hpp"
#include "gausskit/regression/kernels/blocks.hpp"

namespace gausskit {
namespace {

/// Jitter lets a kernel that is too smooth pass beside the rows, while it claims to pass through them.
void warn_of_missed_rows(const Model& model, const Conditioning& conditioning, const Monitor& monitor) {
  const Observations& data = conditioning.observations;
  const Observations some = random_rows(data, 2000, 0);
  const Vector fitted =
      model.method->posterior(data, model.hyperparameters, model.solution, false)->predict(some).mean;
  const double miss = (fitted - some.targets).cwiseAbs().maxCoeff();
  if (miss <= 1e-3 * data.targets.cwiseAbs().maxCoeff() + 10 * model.hyperparameters.noise_sd ||
      data.targets.isZero(0))
    return;
  monitor.warn(fmt::format(
      "this kernel cannot pass through the rows and misses by up to {:.3g}, so its sd is far too small; "
      "leave out --noise-sd or take a rougher kernel",
      miss));
}

/// Spreads the results for the rows conditioned on over all rows; a copy gets its original's.
Prediction for_every_row(const Marginals& held_out, const Model& model, const Conditioning& conditioning) {
  Indices places = model.skips_copies ? original_rows(model.data) : conditioning.rows;
  for (Index& place : places)
    place = std::ranges::lower_bound(conditioning.rows, place) - conditioning.rows.begin();
  const Dataset& data = model.data;
  const double noise = std::pow(model.hyperparameters.noise_sd, 2);
  return {model.link, held_out.mean(places) + conditioning.mean.known(data.inputs),
          (held_out.variance - noise * conditioning.observations.noise_shape)(places).cwiseMax(0),
          noise * model.noise_shape_at(data.inputs, data.targets, data.noise_sds)};
}

}  // namespace

void evaluate_with_least_jitter(Likelihood& likelihood, const Observations& data,
                                Hyperparameters& hyperparameters) {
  const double largest = kernel_diagonal(hyperparameters.kernel, data.inputs).maxCoeff();
  hyperparameters.jitter_sd = 0;
  for (int exponent = -15; !likelihood.evaluate(hyperparameters); ++exponent) {
    if (exponent > -5) throw Error("the covariance is singular for this kernel; give a larger --noise-sd");
    hyperparameters.jitter_sd = std::sqrt(std::pow(10.0, exponent) * (largest > 0 ? largest : 1));
  }
}

void complete(Fit& result, const Conditioning& conditioning, Likelihood& likelihood,
              const FitOptions& options, const Monitor& monitor, std::optional<Screening> screening) {
  Model& model = result.model;
  model.solution = likelihood.solution();
  // The density of y is that of log y over y.
  if (model.link == TargetLink::Log)
    model.solution.log_likelihood -= model.data.targets(conditioning.rows).array().log().sum();
  if (model.hyperparameters.jitter_sd > 0 && model.data.noise_column.empty())
    warn_of_missed_rows(model, conditioning, monitor);
  if (options.leave_one_out) result.held_out = for_every_row(likelihood.leave_one_out(), model, conditioning);
  if (!options.find_slips || model.link == TargetLink::Probit) return;
  if (!screening) screening = screen_rows(conditioning.observations, model.hyperparameters, likelihood);
  result.slips = describe_slips(model, conditioning, *screening);
  std::erase_if(result.slips, [](const Slip& slip) { return slip.line == 0; });
  if (!screening->gross || result.slips.empty()) return;
  const Slip& worst = result.slips[0];
  monitor.warn(fmt::format(
      "line {} has {} where about {:.5g} was expected, which spoils the fit; correct it or leave it out",
      worst.line, worst.value, worst.expected));
}

}  // namespace gausskit
