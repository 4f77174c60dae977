// Terms that depend on q² = Σ ((x - x') / length)² alone.
#include <array>

#include "gausskit/regression/kernels/term.hpp"

namespace gausskit {
namespace {

/// k / sd², and -2 d/dq² of it, which times ((x - x') / length)² is the derivative by log length.
struct Profile {
  Pack value;
  Pack falloff;
  /// The derivative by the logarithm of the shape parameter, if there is one.
  Pack by_shape = 0;
};

Profile rbf_profile(Pack q2, const double* /*shape*/) {
  const Pack value = exp_minus(0.5 * q2);
  return {value, value};
}

Profile matern12_profile(Pack q2, const double* /*shape*/) {
  const Pack q = xsimd::sqrt(q2);
  const Pack value = exp_minus(q);
  return {value, value / xsimd::max(q, Pack(1e-100))};
}

Profile matern32_profile(Pack q2, const double* /*shape*/) {
  const Pack r = xsimd::sqrt(3 * q2);
  const Pack decay = exp_minus(r);
  return {(1 + r) * decay, 3 * decay};
}

Profile matern52_profile(Pack q2, const double* /*shape*/) {
  const Pack r = xsimd::sqrt(5 * q2);
  const Pack decay = exp_minus(r);
  return {(1 + r + q2 * (5.0 / 3)) * decay, (5.0 / 3) * (1 + r) * decay};
}

Profile rational_quadratic_profile(Pack q2, const double* shape) {
  const double alpha = *shape;
  const Pack ratio = q2 * (0.5 / alpha);
  const Pack logarithm = xsimd::log1p(ratio);
  const Pack value = exp_minus(alpha * logarithm);
  const Pack falloff = value / (1 + ratio);
  return {value, falloff, alpha * (ratio * falloff - logarithm * value)};
}

/// q² of `together` pairs, whose sums are independent and so overlap in the pipeline.
template <int together>
void sum_squares(const TermCall& call, Index first) {
  std::array<Pack, together> q2;
#pragma GCC unroll 4
  for (int i = 0; i < together; ++i) q2[i] = 0;
  for (Index c = 0; c < call.width(); ++c) {
#pragma GCC unroll 4
    for (int i = 0; i < together; ++i) {
      const Pack u = call.difference(first + i, c) * call.reciprocals[1 + c];
      q2[i] = xsimd::fma(u, u, q2[i]);
    }
  }
#pragma GCC unroll 4
  for (int i = 0; i < together; ++i) call.values[first + i] = xsimd::min(q2[i], Pack(1e200));
}

template <Profile (*profile)(Pack, const double*), bool has_shape = false>
[[gnu::flatten]] void evaluate_radial(const TermCall& original) {
  const TermCall call = original;  // A copy, which the stores below cannot alias.
  const Index count = std::ssize(call.pairs);
  const Index width = call.width();
  const double variance = call.parameters[0] * call.parameters[0];
  const double* shape = call.parameters + 1 + width;
  Index done = 0;
  for (; done + 4 <= count; done += 4) sum_squares<4>(call, done);
  for (; done < count; ++done) sum_squares<1>(call, done);
  if (call.derivatives == nullptr) {
#pragma GCC unroll 2
    for (Index i = 0; i < count; ++i) call.values[i] = variance * profile(call.values[i], shape).value;
    return;
  }
  for (Index i = 0; i < count; ++i) {
    const Profile at = profile(call.values[i], shape);
    call.values[i] = variance * at.value;
    Pack* derivatives = call.derivatives_of(i);
    derivatives[0] = 2 * variance * at.value;
    const Pack falloff = variance * at.falloff;
    for (Index c = 0; c < width; ++c) {
      const Pack u = call.difference(i, c) * call.reciprocals[1 + c];
      derivatives[1 + c] = falloff * u * u;
    }
    if (has_shape) derivatives[1 + width] = variance * at.by_shape;
  }
}

constexpr ParameterType kRadialSd{"sd", Role::Amplitude, false};
constexpr ParameterType kRadialLength{"length", Role::Length, true};

}  // namespace

const TermType kRbf{"rbf", {kRadialSd, kRadialLength}, evaluate_radial<rbf_profile>};
const TermType kMatern12{
    "matern12", {kRadialSd, kRadialLength}, evaluate_radial<matern12_profile>, Domain::Numbers, false};
const TermType kMatern32{"matern32", {kRadialSd, kRadialLength}, evaluate_radial<matern32_profile>};
const TermType kMatern52{"matern52", {kRadialSd, kRadialLength}, evaluate_radial<matern52_profile>};
const TermType kRationalQuadratic{"rq",
                                  {kRadialSd, kRadialLength, {"alpha", Role::Shape, false}},
                                  evaluate_radial<rational_quadratic_profile, true>};

}  // namespace gausskit
