#include "gausskit/regression/cross_validation.hpp"

#include <algorithm>

#include "gausskit/base/error.hpp"
#include "gausskit/base/parallel.hpp"
#include "gausskit/base/random.hpp"
#include "gausskit/regression/copies.hpp"

namespace gausskit {

Indices random_folds(const Model& model, Index folds, std::uint64_t seed) {
  const Indices originals = model.skips_copies ? original_rows(model.data) : first_indices(model.data.size());
  const Indices rows = distinct_rows(originals);
  if (folds > std::ssize(rows))
    throw Error("--cv {} needs at least {} distinct rows and there are {}", folds, folds, rows.size());
  const Indices order = Random(seed).permutation(std::ssize(rows));
  Indices fold_of(originals.size());
  for (Index i = 0; i < std::ssize(rows); ++i) fold_of[rows[order[i]]] = i % folds;
  for (size_t i = 0; i < originals.size(); ++i) fold_of[i] = fold_of[originals[i]];
  return fold_of;
}

Prediction cross_validate(const Dataset& data, const Indices& folds, FitOptions options,
                          const Monitor& monitor) {
  options.leave_one_out = false;
  const Index count = std::ranges::max(folds) + 1;
  Prediction all{Vector(data.size()), Vector(data.size()), Vector(data.size())};
  const auto run_fold = [&](Index fold) {
    Indices training;
    Indices held_out;
    for (Index i = 0; i < data.size(); ++i) (folds[i] == fold ? held_out : training).push_back(i);
    const Prediction part =
        Predictor(fit(data.subset(training), options).model).predict(data.inputs(held_out, Eigen::all));
    all.mean(held_out) = part.mean;
    all.latent_sd(held_out) = part.latent_sd;
    all.sd(held_out) = part.sd;
  };
  // Small folds use the threads best side by side; large ones, for memory's sake, one at a time.
  const Index together = data.size() <= 1500 ? 5 * thread_count() : 1;
  for (Index first = 0; first < count; first += together) {
    monitor.progress("cross-validating", static_cast<double>(first) / static_cast<double>(count));
    parallel_for(std::min(together, count - first), [&](Index i) { run_fold(first + i); });
  }
  return all;
}

Prediction held_out_prediction(const Fit& fit) {
  const double noise_sd = fit.model.hyperparameters.noise_sd;
  const Vector& variance = fit.held_out.variance;
  return {fit.held_out.mean, (variance.array() - noise_sd * noise_sd).max(0).sqrt(), variance.cwiseSqrt()};
}

}  // namespace gausskit
