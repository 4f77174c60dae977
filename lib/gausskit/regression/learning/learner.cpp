#include "gausskit/regression/learning/learner.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "gausskit/base/error.hpp"
#include "gausskit/regression/learning/starts.hpp"

namespace gausskit {
namespace {

/// In log likelihood: enough to rank candidates, and far below what the data can tell apart.
constexpr double kRoughTolerance = 0.2;
constexpr double kFinalTolerance = 0.005;
/// Stands in for a noise of 0 while learning, as a share of the targets' sd. A jitter that changed
/// with the parameters would put steps in the likelihood.
constexpr double kLeastLearningNoise = 1e-5;

}  // namespace

Learner::Learner(const Observations& data, const Columns& columns, const Method& method,
                 const LearningOptions& options, const Monitor& monitor, std::optional<Index> only_stage)
    : data_(data),
      columns_(columns),
      method_(&method),
      options_(options),
      monitor_(monitor),
      scales_(data),
      stages_(only_stage ? Indices{*only_stage} : method.stages(data)) {
  if (only_stage) likelihood_ = method.likelihood(data, *only_stage, options.seed);
}

void Learner::enter_stage(Index stage) {
  if (likelihood_ && stage == stage_) return;
  stage_ = stage;
  evaluations_in_stage_ = 0;
  likelihood_.reset();
  likelihood_ = method_->likelihood_for_starts(data_, stages_[stage]);
  provisional_ = likelihood_ != nullptr;
  if (!provisional_) likelihood_ = method_->likelihood(data_, stages_[stage], options_.seed);
}

ParameterSpace Learner::space_for(const KernelExpression& kernel) const {
  Hyperparameters base{Kernel(kernel, columns_, &scales_.columns), options_.noise_sd.value_or(1)};
  const double least = kLeastLearningNoise * scales_.spread;
  if (options_.noise_sd && base.noise_variances(data_).minCoeff() < least * least) base.jitter_sd = least;
  return {std::move(base), !options_.noise_sd, scales_};
}

Objective Learner::objective(const ParameterSpace& space, bool with_prior) {
  const auto value = [this, &space, with_prior](const Vector& point) {
    if (stage_ + 1 == std::ssize(stages_)) ++evaluations_;
    const double within = 1 - std::pow(0.8, static_cast<double>(evaluations_in_stage_++));
    const auto before = static_cast<double>(stage_ == 0 ? 0 : stages_[stage_ - 1]);
    monitor_.progress("fitting", std::lerp(before, static_cast<double>(stage_rows()), within) /
                                     static_cast<double>(stages_.back()));
    auto result = likelihood_->evaluate(space.at(point));
    if (result && with_prior) *result += space.log_prior(point);
    return result;
  };
  const auto slope = [this, &space, with_prior](const Vector& point) {
    Slope result = space.reduce(likelihood_->slope());
    if (with_prior) space.add_prior(point, result);
    return result;
  };
  return {value, slope, space.lower(), space.upper()};
}

Candidate Learner::ascend(const ParameterSpace& space, Vector start, bool with_prior, double tolerance) {
  // More rows can make a start singular that fewer allowed. More noise or less signal cures that.
  for (int attempt = 0; attempt < 12; ++attempt) {
    likelihood_->adapt(space.at(start));
    if (auto ascent = maximize(objective(space, with_prior), start, tolerance, most_steps_)) {
      // The lengths have moved, so other neighbours or inducing points may suit them better.
      for (int round = 0; round < 2 && likelihood_->adapt(space.at(ascent->point)); ++round) {
        ascent->ended_at_point = false;
        if (auto again = maximize(objective(space, with_prior), ascent->point, tolerance, most_steps_))
          ascent = again;
      }
      return {space, *ascent};
    }
    for (Index v = 0; v < space.size(); ++v) {
      const Variable& variable = space.variables()[v];
      if (space.is_noise(variable)) {
        start(v) += 1;
      } else if (variable.role != Role::Period && variable.role != Role::Offset) {
        start(v) -= 0.4;
      }
    }
  }
  throw Error(
      "the covariance is singular for this kernel; give a larger --noise-sd, a smaller sd or a rougher "
      "kernel");
}

// The prior guides every rough climb, with --prior none too: without it a subsample sends lengths
// to where the gradient vanishes.
Candidate Learner::climb(const ParameterSpace& space, const Vector& start) {
  return ascend(space, start, true, kRoughTolerance);
}

double Learner::typical_noise_sd(const Hyperparameters& hyperparameters) const {
  return std::sqrt(hyperparameters.noise_variances(data_).mean());
}

std::vector<Vector> Learner::starts_for_last_term(const ParameterSpace& space,
                                                  const Hyperparameters& before) const {
  return new_term_starts(space, before.noise_sd, typical_noise_sd(before), data_, scales_);
}

Ascent Learner::leader_of(const ParameterSpace& space, const std::vector<Vector>& starts) {
  const Objective function = objective(space, true);
  Ascent leader{starts[0], -std::numeric_limits<double>::infinity()};
  for (const Vector& point : starts) {
    if (const auto value = function.value(point); value && *value > leader.value) leader = {point, *value};
  }
  return leader;
}

Candidate Learner::best_start(const ParameterSpace& space) {
  std::vector<Ascent> leaders;
  for (const auto& family : start_families(space, data_, scales_))
    leaders.push_back(leader_of(space, family));
  std::ranges::stable_sort(leaders, std::greater(), &Ascent::value);
  const bool periodic =
      std::ranges::any_of(space.variables(), [](const Variable& v) { return v.role == Role::Period; });
  Candidate best = climb(space, leaders[0].point);
  const auto challenge = [&](const Vector& start) {
    Candidate other = climb(space, start);
    if (other.ascent.value > best.ascent.value + kRoughTolerance) best = std::move(other);
  };
  for (Index i = 1; i < std::min<Index>(std::ssize(leaders), periodic ? 4 : 2); ++i) {
    // A start far below the leader's is in the same basin or a worse one.
    if (periodic || leaders[i].value > leaders[0].value - 20) challenge(leaders[i].point);
  }
  if (const auto details = detail_starts(space, best.ascent.point, data_, scales_); !details.empty())
    challenge(best_of(space, details));
  return best;
}

bool Learner::found_nothing(const Candidate& candidate) const {
  return !options_.noise_sd && candidate.hyperparameters().noise_sd > 0.8 * scales_.spread;
}

Candidate Learner::next_stage(const Candidate& candidate, bool last) {
  enter_stage(stage_ + 1);
  // A signal too fine for the subsample looks like noise there, so look again among more rows.
  if (found_nothing(candidate)) return best_start(candidate.space);
  return last ? candidate : climb(candidate.space, candidate.ascent.point);
}

Candidate Learner::explore(const KernelExpression& kernel) {
  likelihood_.reset();  // The rows may have new weights.
  enter_stage(0);
  Candidate best = best_start(space_for(kernel));
  while (stage_ + 2 < std::ssize(stages_) || (stage_ + 1 < std::ssize(stages_) && found_nothing(best))) {
    best = next_stage(best, false);
  }
  return best;
}

Candidate Learner::finish(Candidate candidate) {
  while (stage_ + 1 < std::ssize(stages_))
    candidate = next_stage(candidate, stage_ + 2 == std::ssize(stages_));
  if (provisional_) likelihood_ = method_->likelihood(data_, stage_rows(), options_.seed);
  const ParameterSpace& space = candidate.space;
  // On many rows, what an approximation changes is far more than this anyway.
  const double tolerance =
      kFinalTolerance * std::max(1.0, std::pow(static_cast<double>(stage_rows()) / 2000, 2));
  Candidate best =
      ascend(space, candidate.ascent.point, options_.weak_prior, std::min(tolerance, kRoughTolerance));
  for (Index restart = 0; restart < options_.restarts; ++restart) {
    Candidate other = ascend(space, random_start(space, best.ascent.point, options_.seed, restart),
                             options_.weak_prior, kFinalTolerance);
    best.ascent.ended_at_point = false;
    if (other.ascent.value > best.ascent.value) best = std::move(other);
  }
  return best;
}

Candidate Learner::refine(const Candidate& candidate, const Method& method) {
  method_ = &method;
  stages_ = method.stages(data_);
  likelihood_.reset();
  enter_stage(std::ssize(stages_) - 1);
  options_.restarts = 0;
  return finish(candidate);
}

double Learner::variance_correction(const Candidate& candidate) {
  if (!candidate.ascent.ended_at_point && !likelihood_->evaluate(candidate.hyperparameters())) return 1;
  return likelihood_->variance_correction();
}

std::unique_ptr<Likelihood> Learner::release_likelihood(const Candidate& candidate) {
  if (!candidate.ascent.ended_at_point || stage_rows() < data_.size()) likelihood_.reset();
  return std::move(likelihood_);
}

}  // namespace gausskit
