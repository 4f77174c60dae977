#include "gausskit/regression/kernels/term.hpp"

#include <algorithm>
#include <cmath>

namespace gausskit {

double to_free_scale(Role role, double value) {
  if (role != Role::Correlation) return role == Role::Offset ? value : std::log(value);
  return std::log(std::max(value, 1e-6) / std::max(1 - value, 1e-12));
}

double from_free_scale(Role role, double free) {
  if (role != Role::Correlation) return role == Role::Offset ? free : std::exp(free);
  return 1 / (1 + std::exp(-free));
}

const std::vector<const TermType*>& term_types() {
  static const std::vector<const TermType*> types = {
      &kRbf,      &kMatern12,      &kMatern32, &kMatern52, &kRationalQuadratic,
      &kPeriodic, &kLocalPeriodic, &kLinear,   &kConstant, &kCategory,
  };
  return types;
}

}  // namespace gausskit
