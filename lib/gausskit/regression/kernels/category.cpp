// sd² times, for each column in which the levels differ, its correlation.
#include "gausskit/regression/kernels/term.hpp"

namespace gausskit {
namespace {

void evaluate_category(const TermCall& call) {
  const double* correlations = call.parameters + 1;
  for (Index i = 0; i < std::ssize(call.pairs); ++i) {
    Pack value = call.parameters[0] * call.parameters[0];
    for (Index c = 0; c < call.width(); ++c)
      value = xsimd::select(call.difference(i, c) == Pack(0), value, value * correlations[c]);
    call.values[i] = value;
    if (call.derivatives == nullptr) continue;
    Pack* derivatives = call.derivatives_of(i);
    derivatives[0] = 2 * value;
    for (Index c = 0; c < call.width(); ++c)
      derivatives[1 + c] =
          xsimd::select(call.difference(i, c) == Pack(0), Pack(0), value * (1 - correlations[c]));
  }
}

}  // namespace

const TermType kCategory{"category",
                         {{"sd", Role::Amplitude, false}, {"correlation", Role::Correlation, true}},
                         evaluate_category,
                         Domain::Levels};

}  // namespace gausskit
