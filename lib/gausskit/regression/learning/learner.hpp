#pragma once

#include "gausskit/base/monitor.hpp"
#include "gausskit/regression/inference/method.hpp"
#include "gausskit/regression/learning/optimizer.hpp"
#include "gausskit/regression/learning/parameter_space.hpp"

namespace gausskit {

struct LearningOptions {
  /// Default: learned.
  std::optional<double> noise_sd;
  bool weak_prior = true;
  Index restarts = 0;
  std::uint64_t seed = 0;
};

/// A kernel, the best hyperparameters found for it so far, and their log posterior on the current stage.
struct Candidate {
  ParameterSpace space;
  Ascent ascent;

  Hyperparameters hyperparameters() const { return space.at(ascent.point); }
};

/// Climbs the marginal likelihood on growing subsamples ("stages"), so that starts and kernels are
/// compared cheaply and only the last few steps see every row.
class Learner {
 public:
  /// With `only_stage`, there is one stage, of that many rows.
  Learner(const Observations& data, const Columns& columns, const Method& method,
          const LearningOptions& options, const Monitor& monitor,
          std::optional<Index> only_stage = std::nullopt);

  void limit_steps(Index most) { most_steps_ = most; }

  const DataScales& scales() const { return scales_; }
  const Columns& columns() const { return columns_; }
  Index stage_rows() const { return stages_[stage_]; }
  /// Evaluations of the likelihood on the last stage.
  Index evaluations() const { return evaluations_; }

  ParameterSpace space_for(const KernelExpression& kernel) const;
  /// From starts taken from the data, up to the stage on which kernels are compared.
  Candidate explore(const KernelExpression& kernel);
  /// Of a row, under these hyperparameters.
  double typical_noise_sd(const Hyperparameters& hyperparameters) const;
  /// For a kernel whose last summand is new: starts at several sizes and lengths, with the noise of `before`.
  std::vector<Vector> starts_for_last_term(const ParameterSpace& space, const Hyperparameters& before) const;
  /// The start with the highest posterior on the current stage.
  Vector best_of(const ParameterSpace& space, const std::vector<Vector>& starts) {
    return leader_of(space, starts).point;
  }
  /// From one start, roughly, on the current stage.
  Candidate climb(const ParameterSpace& space, const Vector& start);
  /// Through the remaining stages and the restarts, to convergence.
  Candidate finish(Candidate candidate);
  /// The last stage again, by another method.
  Candidate refine(const Candidate& candidate, const Method& method);
  /// See Likelihood::variance_correction().
  double variance_correction(const Candidate& candidate);
  /// The likelihood of all rows if it was last evaluated at the candidate, else null.
  std::unique_ptr<Likelihood> release_likelihood(const Candidate& candidate);

 private:
  void enter_stage(Index stage);
  Objective objective(const ParameterSpace& space, bool with_prior);
  Candidate ascend(const ParameterSpace& space, Vector start, bool with_prior, double tolerance);
  Ascent leader_of(const ParameterSpace& space, const std::vector<Vector>& starts);
  Candidate best_start(const ParameterSpace& space);
  Candidate next_stage(const Candidate& candidate, bool last);
  bool found_nothing(const Candidate& candidate) const;

  const Observations& data_;
  const Columns& columns_;
  const Method* method_;
  LearningOptions options_;
  const Monitor& monitor_;
  DataScales scales_;
  Indices stages_;
  Index most_steps_ = 150;
  Index stage_ = 0;
  Index evaluations_ = 0;
  Index evaluations_in_stage_ = 0;
  std::unique_ptr<Likelihood> likelihood_;
  /// Whether that is the method's likelihood for starts.
  bool provisional_ = false;
};

}  // namespace gausskit
