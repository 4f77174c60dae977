#include "gausskit/regression/kernels/term.hpp"

namespace gausskit {

const std::vector<const TermType*>& term_types() {
  static const std::vector<const TermType*> types = {
      &kRbf,      &kMatern12,      &kMatern32, &kMatern52, &kRationalQuadratic,
      &kPeriodic, &kLocalPeriodic, &kLinear,   &kConstant,
  };
  return types;
}

}  // namespace gausskit
