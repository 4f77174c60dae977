#include "gausskit/regression/fit.hpp"

#include <algorithm>
#include <cmath>

#include "gausskit/base/error.hpp"
#include "gausskit/base/parallel.hpp"
#include "gausskit/base/text.hpp"
#include "gausskit/regression/copies.hpp"
#include "gausskit/regression/inference/classification.hpp"
#include "gausskit/regression/learning/default_kernel.hpp"
#include "gausskit/regression/learning/kernel_search.hpp"
#include "gausskit/regression/learning/noise_learning.hpp"
#include "gausskit/regression/method_choice.hpp"
#include "gausskit/regression/solving.hpp"

namespace gausskit {
namespace {

/// On more rows, one round of learning the noise leaves little for a second.
constexpr Index kMostRowsForSecondRound = 1500;

void warn_of_degenerate_data(const Dataset& data, const Monitor& monitor) {
  if (data.size() == 1) {
    monitor.warn("there is only one row, so the model predicts its value and cannot tell how wrong that is");
    return;
  }
  if (data.targets.minCoeff() == data.targets.maxCoeff()) {
    monitor.warn(fmt::format("the target {} is {} in every row", quote(data.target.name),
                             data.target.show(data.targets(0))));
  }
  const ColumnScales scales(data.inputs);
  for (Index c = 0; c < data.inputs.cols(); ++c) {
    if (!scales.is_constant(c)) continue;
    monitor.warn(fmt::format("the input {} is {} in every row, so nothing can be learned about it",
                             quote(data.columns[c].name), data.columns[c].show(scales.low(c))));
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

void use_method(Fit& result, const MethodChoice& choice) {
  result.model.method = result.model.link == TargetLink::Probit ? classifying(choice.method) : choice.method;
  result.method_reason = choice.reason;
}

void begin_with_method(Fit& result, const std::shared_ptr<const Method>& asked, const Observations& data,
                       const Kernel& kernel) {
  result.model.method_is_fixed = asked != nullptr;
  use_method(result, asked ? MethodChoice{asked, "as asked"}
                           : choose_method(data, kernel, result.model.link == TargetLink::Probit));
  result.model.method->check(data, kernel);
}

bool switch_to_inducing_points(Fit& result, const Observations& data, const Hyperparameters& found) {
  if (result.model.method_is_fixed || result.model.method->name() != "vecchia") return false;
  const auto better = prefer_inducing_points(data, found);
  if (better) use_method(result, *better);
  return better.has_value();
}

/// One run of fit(): the kernel and its hyperparameters, then the shape of the noise.
class Fitter {
 public:
  Fitter(Fit& result, const FitOptions& options, const Monitor& monitor)
      : result_(result), model_(result.model), options_(options), monitor_(monitor), learning_(model_) {}

  void run() {
    count_rows();
    if (const auto best = learn_kernel()) {
      settle(learn_noise(*best));
    } else {
      evaluate();
    }
    complete(result_, final_rows(), *likelihood_, options_, monitor_, screening_);
  }

 private:
  Conditioning& final_rows() { return with_copies_ ? *with_copies_ : learning_; }

  void count_rows() {
    const Index n = model_.data.size();
    const Index distinct = std::ssize(learning_.rows);
    const Index coefficients = learning_.mean.basis_size();
    if (coefficients > 1 && distinct <= coefficients) {
      throw Error("--mean {} has {} coefficients and there are only {} distinct rows; use --mean constant",
                  options_.mean, coefficients, distinct);
    }
    if (options_.leave_one_out && distinct < 2)
      throw Error("cross-validation needs at least two distinct rows");
    if (options_.noise_sd == 0) return;
    // A few copies mislead only the learning. Many would also shrink the intervals.
    if (10 * (n - distinct) > n) {
      monitor_.warn(fmt::format(
          "{} of {} rows look like copies of others and are not counted; --prior none counts them all",
          n - distinct, n));
      return;
    }
    model_.skips_copies = false;
    if (distinct < n) with_copies_.emplace(model_);
  }

  /// Nothing if every hyperparameter was given.
  std::optional<Candidate> learn_kernel() {
    const Observations& data = learning_.observations;
    const Columns& columns = model_.data.columns;
    std::optional<KernelExpression> kernel = options_.kernel;
    if (options_.searches)
      kernel = search_kernel(data, columns, model_.link == TargetLink::Probit, options_, monitor_);
    const ColumnScales scales(data.inputs);
    begin_with_method(result_, options_.method, data,
                      Kernel(kernel.value_or(default_term("matern52", columns)), columns, &scales));
    first_method_ = model_.method;
    Learner& learner = learner_.emplace(data, columns, *first_method_, options_, monitor_);
    if (const auto space = kernel ? std::optional(learner.space_for(*kernel)) : std::nullopt;
        space && space->size() == 0) {
      model_.hyperparameters = space->at(space->origin());
      switch_to_inducing_points(result_, data, model_.hyperparameters);
      return std::nullopt;
    }
    Candidate best =
        kernel ? learner.explore(*kernel) : choose_matern(learner, model_.link == TargetLink::Probit);
    if (options_.searches && data.size() > kMostSearchedRows) best = add_detail(learner, best);
    best = learner.finish(best);
    const bool switches = switch_to_inducing_points(result_, data, best.hyperparameters());
    return switches ? learner.refine(best, *model_.method) : best;
  }

  /// Alternates between the shape of the noise, from held-out residuals, and the other hyperparameters.
  Candidate learn_noise(Candidate best) {
    stand_at(best);
    if (options_.noise_sd || options_.noise == NoiseChoice::Constant || learner_->scales().flat) return best;
    const Observations& data = final_rows().observations;
    if (options_.noise == NoiseChoice::Auto && has_two_values(data.targets)) return best;
    screening_ = screen_rows(data, model_.hyperparameters, *likelihood_);
    // Slips must not pass for a noisy region.
    Indices sound = first_indices(data.size());
    for (const Index row : screening_->slips) sound[row] = -1;
    std::erase(sound, -1);
    Marginals held_out = screening_->held_out;
    const auto next_shape = [&](bool needs_evidence) {
      return learn_noise_shape(data, sound, model_.data.columns, held_out, model_.hyperparameters,
                               needs_evidence);
    };
    std::optional<NoiseShape> first = next_shape(options_.noise == NoiseChoice::Auto);
    if (!first) return best;
    const Hyperparameters even = model_.hyperparameters;
    const Marginals before = likelihood_->held_out_cheaply();
    screening_.reset();
    Candidate weighed = weigh_rows(*first, best, true);
    held_out = likelihood_->held_out_cheaply();
    const NoiseUse use =
        options_.noise == NoiseChoice::Varying
            ? NoiseUse::Everywhere
            : best_use_of_shape(data.targets, before,
                                even.noise_sd * even.noise_sd * (data.noise_shape.array() - 1), held_out);
    if (use != NoiseUse::Everywhere) {
      model_.noise_shape->weighs_rows = false;
      if (use == NoiseUse::Nowhere) model_.noise_shape.reset();
      final_rows().observations.noise_shape.setOnes();
      likelihood_->replace_targets(data.targets, data.noise_shape);
      model_.hyperparameters = even;
      evaluate();
      return best;
    }
    const auto second = data.size() <= kMostRowsForSecondRound ? next_shape(false) : std::nullopt;
    return second ? weigh_rows(*second, weighed, false) : weighed;
  }

  /// With `afresh`, the default kernel is chosen again: a rough term may have stood in for the noise.
  Candidate weigh_rows(const NoiseShape& shape, Candidate best, bool afresh) {
    model_.noise_shape = shape;
    Observations& data = final_rows().observations;
    data.noise_shape = model_.noise_shape_at(data.inputs, {}, {});
    if (with_copies_) learning_.observations.noise_shape = data.noise_shape(learning_.rows);
    const bool chooses = afresh && !options_.kernel && !options_.searches && model_.method == first_method_;
    best =
        chooses ? learner_->finish(choose_matern(*learner_, false)) : learner_->refine(best, *model_.method);
    likelihood_->replace_targets(data.targets, data.noise_shape);
    stand_at(best);
    return best;
  }

  /// Sets the model's hyperparameters, and evaluates the likelihood of all rows there.
  void stand_at(const Candidate& best) {
    // The likelihood at the best β overstates how well p estimated coefficients will predict; restricted
    // likelihood corrects that by n / (n - p).
    const auto n = static_cast<double>(learning_.rows.size());
    const auto p = static_cast<double>(learning_.mean.basis_size());
    double factor = options_.weak_prior && p > 1 ? n / (n - p) : 1;
    if (options_.weak_prior && !options_.noise_sd && !options_.kernel && !learner_->scales().flat)
      factor *= learner_->variance_correction(best);
    model_.hyperparameters = best.space.at(with_variances_scaled(best, factor));
    auto ready = learner_->release_likelihood(best);
    // A classifier's sites remember the way that led there.
    if (ready && factor == 1 && !with_copies_ && model_.hyperparameters.jitter_sd == 0 &&
        model_.link != TargetLink::Probit) {
      likelihood_ = std::move(ready);
      return;
    }
    ready.reset();
    evaluate();
  }

  void evaluate() {
    const Observations& data = final_rows().observations;
    if (!likelihood_) likelihood_ = model_.method->likelihood(data, data.size(), options_.seed);
    likelihood_->adapt(model_.hyperparameters);
    evaluate_with_least_jitter(*likelihood_, data, model_.hyperparameters);
    ++result_.evaluations;
  }

  void settle(const Candidate& best) {
    result_.evaluations += learner_->evaluations();
    result_.converged = best.ascent.converged;
    if (!result_.converged)
      monitor_.warn("the hyperparameters did not converge; try --restarts or a simpler kernel");
    if (learner_->scales().flat) return;
    for (const std::string& warning : best.space.bound_warnings(best.ascent.point, model_.data.columns))
      monitor_.warn(warning);
  }

  Fit& result_;
  Model& model_;
  const FitOptions& options_;
  const Monitor& monitor_;
  /// The rows that hyperparameters are learned on and, if the model counts more, all rows.
  Conditioning learning_;
  std::optional<Conditioning> with_copies_;
  std::shared_ptr<const Method> first_method_;
  std::optional<Learner> learner_;
  std::unique_ptr<Likelihood> likelihood_;
  /// While it holds for the model.
  std::optional<Screening> screening_;
};

void require_positive(const Dataset& data) {
  Index row = 0;
  if (data.targets.minCoeff(&row) > 0) return;
  throw Error("--transform log needs positive targets, but {} is {} in line {}", quote(data.target.name),
              data.targets(row), data.lines[row]);
}

/// A kernel leaves out the inputs that were constant when it was learned.
void require_learned_inputs(const Model& model, const Dataset& data) {
  const ColumnScales before(model.data.inputs);
  const ColumnScales now(data.inputs);
  Indices used;
  for_each_term(model.hyperparameters.kernel.root(), [&](const KernelNode& term) {
    used.insert(used.end(), term.columns.begin(), term.columns.end());
  });
  for (Index c = 0; c < data.inputs.cols(); ++c) {
    if (!before.is_constant(c) || now.is_constant(c) || std::ranges::count(used, c) > 0) continue;
    throw Error(
        "the input {} was {} in all the model's rows, so its effect was never learned; now that it varies, "
        "fit afresh",
        quote(data.columns[c].name), data.columns[c].show(before.low(c)));
  }
}

}  // namespace

void check_fit(const Dataset& data, const FitOptions& options) {
  const std::string method = options.method ? options.method->name() : "auto";
  if (options.link == TargetLink::Log) require_positive(data);
  if (options.noise_sd == 0) require_interpolable(data);
  if (options.noise_sd == 0 && method == "sparse")
    throw UsageError("--method sparse needs noise; for --noise-sd 0 use --method vecchia");
  if (options.searches && method == "state-space")
    throw UsageError("--kernel auto tries terms that --method state-space cannot take; leave --method out");
  if (options.link != TargetLink::Probit) return;
  if (!find_name({"constant", "zero"}, options.mean))
    throw UsageError("a classifier takes --mean constant or zero; for a trend, add linear to --kernel");
  if (options.noise_sd || !data.noise_column.empty() || options.noise == NoiseChoice::Varying)
    throw UsageError("{} holds classes, which have no noise sd; leave the noise options out",
                     quote(data.target.name));
}

Fit fit(Dataset data, const FitOptions& options, const Monitor& monitor) {
  const SerialIf serial(data.size() <= kFewRows && !options.searches);
  check_fit(data, options);
  warn_of_degenerate_data(data, monitor);
  FitOptions settled = options;
  if (options.link == TargetLink::Probit || !data.noise_column.empty()) settled.noise_sd = 1;
  Fit result{{.data = std::move(data), .mean = options.mean, .link = options.link}};
  result.model.skips_copies = settled.noise_sd == 0 || (settled.weak_prior && !settled.noise_sd);
  Fitter(result, settled, monitor).run();
  return result;
}

Fit refit(const Model& model, Dataset data, const FitOptions& options, const Monitor& monitor) {
  require_learned_inputs(model, data);
  if (model.link == TargetLink::Log) require_positive(data);
  if (model.hyperparameters.noise_sd == 0) require_interpolable(data);
  Fit result{{.data = std::move(data),
              .mean = model.mean,
              .link = model.link,
              .hyperparameters = model.hyperparameters,
              .noise_shape = model.noise_shape,
              .skips_copies = model.skips_copies},
             1};
  const Conditioning conditioning(result.model);
  const Observations& rows = conditioning.observations;
  const bool keeps_method = !options.method && model.method_is_fixed;
  begin_with_method(result,
                    keeps_method ? make_method(model.method->name(), model.method->size()) : options.method,
                    rows, model.hyperparameters.kernel);
  switch_to_inducing_points(result, rows, model.hyperparameters);
  const auto likelihood = result.model.method->likelihood(rows, rows.size(), options.seed);
  evaluate_with_least_jitter(*likelihood, rows, result.model.hyperparameters);
  complete(result, conditioning, *likelihood, options, monitor);
  return result;
}

}  // namespace gausskit
