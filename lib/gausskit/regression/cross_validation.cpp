#include "gausskit/regression/cross_validation.hpp"

#include <algorithm>
#include <map>

#include "gausskit/base/error.hpp"
#include "gausskit/base/parallel.hpp"
#include "gausskit/base/random.hpp"
#include "gausskit/base/statistics.hpp"
#include "gausskit/regression/copies.hpp"
#include "gausskit/regression/predictor.hpp"

namespace gausskit {

Index Folds::count() const { return std::ranges::max(of_row) + (forward ? 0 : 1); }

Folds random_folds(const Model& model, Index count, std::uint64_t seed) {
  const Indices originals = model.skips_copies ? original_rows(model.data) : first_indices(model.data.size());
  const Indices rows = distinct_rows(originals);
  if (count > std::ssize(rows))
    throw Error("--cv {} needs at least {} distinct rows and there are {}", count, count, rows.size());
  const Indices order = Random(seed).permutation(std::ssize(rows));
  Indices fold_of(originals.size());
  for (Index i = 0; i < std::ssize(rows); ++i) fold_of[rows[order[i]]] = i % count;
  for (size_t i = 0; i < originals.size(); ++i) fold_of[i] = fold_of[originals[i]];
  return {fold_of};
}

Folds grouped_folds(const Vector& groups, Index count, std::uint64_t seed) {
  std::map<double, Indices> by_value;
  for (Index i = 0; i < groups.size(); ++i) by_value[groups(i)].push_back(i);
  if (by_value.size() < 2) throw Error("--cv-group needs at least two groups, and all rows are in one");
  std::vector<Indices> members;
  members.reserve(by_value.size());
  for (auto& group : by_value) members.push_back(std::move(group.second));
  // The largest group first, each to the fold that has the fewest rows.
  Indices order = Random(seed).permutation(std::ssize(members));
  std::ranges::stable_sort(order, std::greater(), [&](Index group) { return members[group].size(); });
  Indices sizes(std::min(count, std::ssize(members)));
  Folds folds{Indices(groups.size())};
  for (const Index group : order) {
    const auto emptiest = std::ranges::min_element(sizes);
    *emptiest += std::ssize(members[group]);
    for (const Index row : members[group]) folds.of_row[row] = emptiest - sizes.begin();
  }
  return folds;
}

Folds forward_folds(const Vector& times, Index count) {
  const Indices order = sorting_order(times);
  Folds folds{Indices(times.size()), true};
  Index fold = 0;
  for (Index i = 1; i < times.size(); ++i) {
    if (times(order[i]) > times(order[i - 1]) && i * (count + 1) >= (fold + 1) * times.size()) ++fold;
    folds.of_row[order[i]] = fold;
  }
  if (fold == 0) throw Error("--cv-forward needs later rows to predict, and nearly all have the same value");
  return folds;
}

HeldOut cross_validate(const Dataset& data, const Folds& folds, FitOptions options, const Monitor& monitor) {
  options.leave_one_out = options.find_slips = false;
  const Index count = folds.count();
  Prediction all{options.link, Vector(data.size()), Vector(data.size()), Vector(data.size())};
  const auto run_fold = [&](Index fold) {
    Indices training;
    Indices rows;
    for (Index i = 0; i < data.size(); ++i) {
      if (folds.of_row[i] == fold) rows.push_back(i);
      if (folds.forward ? folds.of_row[i] < fold : folds.of_row[i] != fold) training.push_back(i);
    }
    const Dataset held_out = data.subset(rows);
    const Model model = fit(data.subset(training), options).model;
    const Prediction part = Predictor(model).predict(held_out.inputs, held_out.noise_sds);
    all.centre(rows) = part.centre;
    all.latent_variance(rows) = part.latent_variance;
    all.noise_variance(rows) = part.noise_variance;
  };
  // Small folds use the threads best side by side; large ones, for memory's sake, one at a time.
  const Index together = data.size() <= 1500 ? 5 * thread_count() : 1;
  const Index skipped = folds.forward ? 1 : 0;
  for (Index first = 0; first < count; first += together) {
    monitor.progress("cross-validating", static_cast<double>(first) / static_cast<double>(count));
    parallel_for(std::min(together, count - first), [&](Index i) { run_fold(skipped + first + i); });
  }
  Indices rows = first_indices(data.size());
  std::erase_if(rows, [&](Index row) { return folds.of_row[row] < skipped; });
  return {rows, all.subset(rows)};
}

}  // namespace gausskit
