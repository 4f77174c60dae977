#include "gausskit/regression/fit.hpp"

#include <algorithm>
#include <cmath>

#include "gausskit/base/error.hpp"
#include "gausskit/base/text.hpp"
#include "gausskit/regression/copies.hpp"
#include "gausskit/regression/kernels/blocks.hpp"
#include "gausskit/regression/method_choice.hpp"

namespace gausskit {
namespace {

void warn_of_degenerate_data(const Dataset& data, const Monitor& monitor) {
  if (data.size() == 1) {
    monitor.warn("there is only one row, so the model predicts its value and cannot tell how wrong that is");
    return;
  }
  if (data.targets.minCoeff() == data.targets.maxCoeff()) {
    monitor.warn(fmt::format("the target {} is {} in every row", quote(data.target), data.targets(0)));
  }
  const ColumnScales scales(data.inputs);
  for (Index c = 0; c < data.inputs.cols(); ++c) {
    if (!scales.is_constant(c)) continue;
    monitor.warn(fmt::format("the input {} is {} in every row, so nothing can be learned about it",
                             quote(data.columns[c].name), scales.low(c)));
  }
}

/// Every learned variance times `factor`.
Vector with_variances_scaled(const Candidate& best, double factor) {
  Vector point = best.ascent.point;
  for (Index v = 0; v < point.size(); ++v) {
    const Role role = best.space.variables()[v].role;
    if (role == Role::Amplitude || role == Role::Slope) point(v) += 0.5 * std::log(factor);
  }
  return point;
}

/// Sets the model's method and hyperparameters. Returns the likelihood of `data` if it stands at them.
std::unique_ptr<Likelihood> learn(const Observations& data, const FitOptions& options, const Monitor& monitor,
                                  Fit& result) {
  Model& model = result.model;
  const auto use = [&](const MethodChoice& choice) {
    std::tie(model.method, result.method_reason) = std::tie(choice.method, choice.reason);
  };
  const ColumnScales scales(data.inputs);
  const Kernel outline(options.kernel.value_or(parse_kernel("matern52 + matern12")), model.data.columns,
                       &scales);
  const MethodChoice first =
      options.method ? MethodChoice{options.method, "as asked"} : choose_method(data, outline);
  use(first);
  model.method->check(data, outline);
  const auto switches = [&](const Hyperparameters& found) {
    const auto better = !options.method && first.method->name() == "vecchia"
                            ? prefer_inducing_points(data, found)
                            : std::nullopt;
    if (better) use(*better);
    return better.has_value();
  };
  Learner learner(data, model.data.columns, *first.method, options, monitor);
  if (const auto space = options.kernel ? std::optional(learner.space_for(*options.kernel)) : std::nullopt;
      space && space->size() == 0) {
    model.hyperparameters = space->at(space->origin());
    switches(model.hyperparameters);
    return nullptr;
  }
  Candidate best = learner.finish(options.kernel ? learner.explore(*options.kernel) : choose_matern(learner));
  if (switches(best.hyperparameters())) best = learner.refine(best, *model.method);
  model.hyperparameters = best.hyperparameters();
  result.evaluations = learner.evaluations();
  result.converged = best.ascent.converged;
  if (!result.converged)
    monitor.warn("the hyperparameters did not converge; try --restarts or a simpler kernel");
  if (!learner.scales().flat) {
    for (const std::string& warning : best.space.bound_warnings(best.ascent.point, model.data.columns))
      monitor.warn(warning);
  }
  // The likelihood at the best β overstates how well p estimated coefficients will predict; restricted
  // likelihood corrects that by n / (n - p).
  const auto n = static_cast<double>(data.size());
  double factor = data.basis.cols() > 1 ? n / (n - static_cast<double>(data.basis.cols())) : 1;
  if (options.weak_prior && !options.noise_sd && !options.kernel && !learner.scales().flat)
    factor *= learner.variance_correction(best);
  if (options.weak_prior && factor != 1) {
    model.hyperparameters = best.space.at(with_variances_scaled(best, factor));
    return nullptr;
  }
  return model.hyperparameters.jitter_sd > 0 ? nullptr : learner.release_likelihood(best);
}

/// Evaluates with the least jitter that works, rising from none in steps of ten in variance.
void evaluate_with_least_jitter(Likelihood& likelihood, const Observations& data,
                                Hyperparameters& hyperparameters) {
  const double largest = kernel_diagonal(hyperparameters.kernel, data.inputs).maxCoeff();
  hyperparameters.jitter_sd = 0;
  for (int exponent = -15; !likelihood.evaluate(hyperparameters); ++exponent) {
    if (exponent > -5) throw Error("the covariance is singular for this kernel; give a larger --noise-sd");
    hyperparameters.jitter_sd = std::sqrt(std::pow(10.0, exponent) * (largest > 0 ? largest : 1));
  }
}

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
Marginals for_every_row(const Marginals& held_out, const Model& model, const Conditioning& conditioning) {
  Indices places = model.skips_copies ? original_rows(model.data) : conditioning.rows;
  for (Index& place : places)
    place = std::ranges::lower_bound(conditioning.rows, place) - conditioning.rows.begin();
  return {held_out.mean(places) + conditioning.mean.known(model.data.inputs), held_out.variance(places)};
}

}  // namespace

Fit fit(Dataset data, const FitOptions& options, const Monitor& monitor) {
  Fit result{{.data = std::move(data), .mean = options.mean}};
  Model& model = result.model;
  const Index n = model.data.size();

  warn_of_degenerate_data(model.data, monitor);
  const bool noiseless = options.noise_sd == 0;
  if (noiseless) require_interpolable(model.data);
  if (noiseless && options.method && options.method->name() == "sparse")
    throw UsageError("--method sparse needs noise; for --noise-sd 0 use --method vecchia");

  model.skips_copies = noiseless || (options.weak_prior && !options.noise_sd);
  Conditioning conditioning(model);
  const Index distinct = std::ssize(conditioning.rows);
  const Index coefficients = conditioning.mean.basis_size();
  if (coefficients > 1 && distinct <= coefficients) {
    throw Error("--mean {} has {} coefficients and there are only {} distinct rows; use --mean constant",
                options.mean, coefficients, distinct);
  }
  if (options.leave_one_out && distinct < 2) throw Error("cross-validation needs at least two distinct rows");
  std::unique_ptr<Likelihood> likelihood = learn(conditioning.observations, options, monitor, result);

  // A few copies mislead only the learning. Many would also shrink the intervals.
  if (!noiseless && 10 * (n - distinct) <= n) {
    model.skips_copies = false;
    if (distinct < n) {
      likelihood.reset();
      conditioning = Conditioning(model);
    }
  } else if (!noiseless) {
    monitor.warn(fmt::format(
        "{} of {} rows look like copies of others and are not counted; --prior none counts them all",
        n - distinct, n));
  }
  if (!likelihood) {
    likelihood = model.method->likelihood(conditioning.observations, n, options.seed);
    evaluate_with_least_jitter(*likelihood, conditioning.observations, model.hyperparameters);
    ++result.evaluations;
  }
  model.solution = likelihood->solution();
  if (model.hyperparameters.jitter_sd > 0) warn_of_missed_rows(model, conditioning, monitor);
  if (options.leave_one_out)
    result.held_out = for_every_row(likelihood->leave_one_out(), model, conditioning);
  return result;
}

}  // namespace gausskit
