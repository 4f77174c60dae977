#include "gausskit/regression/learning/default_kernel.hpp"

#include <algorithm>
#include <cmath>

#include "gausskit/regression/learning/starts.hpp"

namespace gausskit {
namespace {

/// The term has to pay for its parameters, as in Akaike's criterion, and a little more.
bool pays(const Candidate& larger, const Candidate& smaller) {
  return larger.ascent.value >
         smaller.ascent.value + static_cast<double>(larger.space.size() - smaller.space.size()) + 1;
}

/// The sum of `before`'s kernel and `term`, whose learned values `start` may set.
template <class Start>
Candidate with_term(Learner& learner, const Candidate& before, const KernelExpression& term,
                    const Start& start) {
  const Hyperparameters known = before.hyperparameters();
  const ParameterSpace space =
      learner.space_for(joined(KernelOperator::Sum, {known.kernel.as_starts(learner.columns()), term}));
  Hyperparameters first = space.at(space.origin());
  Vector values = first.kernel.values();
  start(values.tail(values.size() - known.kernel.parameter_count()), known);
  first.kernel.set_values(values);
  first.noise_sd = 0.8 * known.noise_sd;
  return learner.climb(space, space.locate(first));
}

Candidate add_rough_term(Learner& learner, const Candidate& smooth) {
  const auto start = [&](Eigen::Ref<Vector> rough, const Hyperparameters& known) {
    for (Index p = 1; p < rough.size(); ++p)
      rough(p) =
          known.kernel.values()(p) * (known.kernel.parameters()[p].type->role == Role::Length ? 0.5 : 1);
    rough(0) = std::max(learner.typical_noise_sd(known), 0.02 * learner.scales().spread);
  };
  return with_term(learner, smooth, default_term("matern12", learner.columns()), start);
}

Candidate add_offsets(Learner& learner, const Candidate& before) {
  const auto start = [&](Eigen::Ref<Vector> offsets, const Hyperparameters& /*known*/) {
    offsets(0) = 0.5 * learner.scales().spread;
  };
  const bool one = std::ranges::count_if(learner.columns(), &Column::is_category) == 1;
  // With one column, what all levels share is the constant mean.
  return with_term(learner, before, parse_kernel(one ? "category(correlation=0)" : "category"), start);
}

}  // namespace

KernelExpression default_term(std::string_view name, const Columns& columns) {
  if (std::ranges::all_of(columns, &Column::is_category)) return parse_kernel("category");
  return parse_kernel(std::string(name) +
                      (std::ranges::any_of(columns, &Column::is_category) ? " * category" : ""));
}

Candidate choose_matern(Learner& learner, bool classifies) {
  const Columns& columns = learner.columns();
  Candidate smoothest = learner.explore(default_term("matern52", columns));
  if (std::ranges::all_of(columns, &Column::is_category)) return smoothest;
  const Index parameters = smoothest.hyperparameters().kernel.parameter_count();
  if (const ParameterSpace plain = smoothest.space.with_lengths_in_step();
      classifies && plain.size() < smoothest.space.size()) {
    if (Candidate in_step = learner.climb(plain, plain.origin()); !pays(smoothest, in_step)) return in_step;
  }
  Candidate best = smoothest;
  for (const char* name : {"matern32", "matern12"}) {
    Candidate rougher = learner.climb(learner.space_for(default_term(name, columns)), best.ascent.point);
    if (rougher.ascent.value <= best.ascent.value) break;
    best = std::move(rougher);
  }
  if (parameters > 1 && learner.stage_rows() >= 10 * parameters) {
    if (Candidate pair = add_rough_term(learner, smoothest); pays(pair, best)) best = std::move(pair);
  }
  if (std::ranges::none_of(columns, &Column::is_category)) return best;
  Candidate offset = add_offsets(learner, best);
  return pays(offset, best) ? offset : best;
}

Candidate add_detail(Learner& learner, const Candidate& best) {
  const Hyperparameters known = best.hyperparameters();
  const ParameterSpace space =
      learner.space_for(joined(KernelOperator::Sum, {known.kernel.as_starts(learner.columns()),
                                                     default_term("matern32", learner.columns())}));
  Candidate finer = learner.climb(space, learner.best_of(space, learner.starts_for_last_term(space, known)));
  return finer.ascent.value > best.ascent.value + std::log(learner.stage_rows()) * 0.5 *
                                                      static_cast<double>(space.size() - best.space.size())
             ? finer
             : best;
}

}  // namespace gausskit
