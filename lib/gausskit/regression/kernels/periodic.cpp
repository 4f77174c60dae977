// sd² exp(-Σ 2 sin²(π d / period) / length² - Σ (d / decay)² / 2), with d = x - x'.
// Summing over columns inside the exponent keeps it positive semi-definite in any dimension.
#include <numbers>

#include "gausskit/regression/kernels/term.hpp"

namespace gausskit {
namespace {

template <bool decays>
void evaluate_periodic(const TermCall& call) {
  constexpr double pi = std::numbers::pi;
  const Index width = call.width();
  const Index length = 1;
  const Index period = 1 + width;
  const Index decay = 1 + 2 * width;
  for (Index i = 0; i < std::ssize(call.pairs); ++i) {
    Pack* derivatives = call.derivatives == nullptr ? nullptr : call.derivatives_of(i);
    Pack exponent = 0;
    for (Index c = 0; c < width; ++c) {
      const Pack d = call.difference(i, c);
      const Pack turns = d * call.reciprocals[period + c];
      const Pack angle = pi * (turns - xsimd::nearbyint(turns));
      const Pack sine = xsimd::sin(angle);
      const double weight = 2 * call.reciprocals[length + c] * call.reciprocals[length + c];
      const Pack u = decays ? d * call.reciprocals[decay + c] : Pack(0);
      exponent -= weight * sine * sine + 0.5 * u * u;
      if (derivatives == nullptr) continue;
      derivatives[length + c] = 2 * weight * sine * sine;
      derivatives[period + c] = (weight * pi) * turns * xsimd::sin(2 * angle);
      if (decays) derivatives[decay + c] = u * u;
    }
    const Pack value = call.parameters[0] * call.parameters[0] * xsimd::exp(exponent);
    call.values[i] = value;
    if (derivatives == nullptr) continue;
    derivatives[0] = 2 * value;
    for (Index p = 1; p < decay + (decays ? width : 0); ++p) derivatives[p] *= value;
  }
}

}  // namespace

const TermType kPeriodic{
    "periodic",
    {{"sd", Role::Amplitude, false}, {"length", Role::Shape, true}, {"period", Role::Period, true}},
    evaluate_periodic<false>};

const TermType kLocalPeriodic{"local_periodic",
                              {{"sd", Role::Amplitude, false},
                               {"length", Role::Shape, true},
                               {"period", Role::Period, true},
                               {"decay", Role::Decay, true}},
                              evaluate_periodic<true>};

}  // namespace gausskit
