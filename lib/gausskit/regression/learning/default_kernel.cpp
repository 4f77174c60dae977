#include <cmath>

#include "gausskit/base/error.hpp"
#include "gausskit/regression/learning/learner.hpp"

namespace gausskit {
namespace {

/// `smooth` plus a rough term that starts shorter and takes over part of the noise.
Candidate add_rough_term(Learner& learner, const Candidate& smooth, const std::string& kernel) {
  const ParameterSpace space = learner.space_for(parse_kernel(kernel));
  const Hyperparameters before = smooth.hyperparameters();
  Vector rough = 0.5 * before.kernel.values();
  rough(0) = std::max(before.noise_sd, 0.02 * learner.scales().spread);
  Vector values(2 * rough.size());
  values << before.kernel.values(), rough;
  Hyperparameters start = space.at(space.origin());
  start.kernel.set_values(values);
  start.noise_sd = 0.8 * before.noise_sd;
  return learner.climb(space, space.locate(start));
}

}  // namespace

Candidate choose_matern(Learner& learner) {
  const Candidate smoothest = learner.explore(parse_kernel("matern52"));
  const Index parameters = smoothest.hyperparameters().kernel.parameter_count();
  Candidate best = smoothest;
  for (const char* name : {"matern32", "matern12"}) {
    Candidate rougher = learner.climb(learner.space_for(parse_kernel(name)), best.ascent.point);
    if (rougher.ascent.value <= best.ascent.value) break;
    best = std::move(rougher);
  }
  if (parameters == 1 || learner.stage_rows() < 10 * parameters) return best;
  // The second term has to pay for its parameters, as in Akaike's criterion, and a little more.
  Candidate pair = add_rough_term(learner, smoothest, "matern52 + matern12");
  return pair.ascent.value > best.ascent.value + static_cast<double>(parameters) + 1 ? pair : best;
}

}  // namespace gausskit
