// The polynomial terms: Σ sd² (x - offset)(x' - offset), and the constant sd².
#include "gausskit/regression/kernels/term.hpp"

namespace gausskit {
namespace {

void evaluate_linear(const TermCall& call) {
  const Index width = call.width();
  for (Index i = 0; i < std::ssize(call.pairs); ++i) {
    call.values[i] = 0;
    for (Index c = 0; c < width; ++c) {
      const double variance = call.parameters[c] * call.parameters[c];
      const Pack left = call.pairs[i].left[call.columns[c]] - call.parameters[width + c];
      const Pack right = call.pairs[i].right[call.columns[c]] - call.parameters[width + c];
      const Pack value = variance * (left * right);
      call.values[i] += value;
      if (call.derivatives == nullptr) continue;
      call.derivatives_of(i)[c] = 2 * value;
      call.derivatives_of(i)[width + c] = -variance * (left + right);
    }
  }
}

void evaluate_constant(const TermCall& call) {
  const double variance = call.parameters[0] * call.parameters[0];
  for (Index i = 0; i < std::ssize(call.pairs); ++i) {
    call.values[i] = variance;
    if (call.derivatives != nullptr) call.derivatives_of(i)[0] = 2 * variance;
  }
}

}  // namespace

const TermType kLinear{
    "linear", {{"sd", Role::Slope, true}, {"offset", Role::Offset, true}}, evaluate_linear};
const TermType kConstant{"constant", {{"sd", Role::Amplitude, false}}, evaluate_constant, Domain::None};

}  // namespace gausskit
