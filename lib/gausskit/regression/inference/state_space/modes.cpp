#include "gausskit/regression/inference/state_space/modes.hpp"

#include <Eigen/Eigenvalues>

#include <numbers>

#include "gausskit/base/error.hpp"

namespace gausskit {
namespace {

using Modes = std::vector<Mode>;
constexpr Index kMostHarmonics = 64;

/// Hartikainen and Särkkä's approximation: the inverse of the spectrum, exp(ω² / 2), is cut to a
/// polynomial. That stays positive, and each of its roots gives a damped oscillation.
Modes unit_rbf_modes() {
  constexpr Index order = 8;
  Matrix companion = Matrix::Zero(order, order);  // Of Σ uᵏ / k!, with u = ω² / 2 = -z² / 2.
  companion.diagonal(-1).setOnes();
  for (Index k = 0; k < order; ++k) companion(k, order - 1) = -std::tgamma(order + 1) / std::tgamma(k + 1);
  Modes modes;
  double total = 0;
  const Eigen::VectorXcd roots = companion.eigenvalues();
  for (const std::complex<double> u : roots) {
    const std::complex<double> z = std::sqrt(-2.0 * u);
    if (z.imag() < 0) continue;
    modes.push_back({-1.0 / (z * std::pow(u, order)), z.real(), z.imag()});  // The residue, up to a constant.
    total += modes.back().weight.real();
  }
  for (Mode& mode : modes) mode.weight /= total;
  return modes;
}

Modes rbf_modes(double length) {
  static const Modes unit = unit_rbf_modes();
  Modes modes = unit;
  for (Mode& mode : modes) mode = {mode.weight, mode.damping / length, mode.frequency / length};
  return modes;
}

/// The Fourier series, whose coefficients the trapezium rule gives to rounding.
Modes periodic_modes(double length, double period) {
  const Eigen::ArrayXd angles = Eigen::ArrayXd::LinSpaced(4 * kMostHarmonics, 0, 4 * kMostHarmonics - 1) *
                                (std::numbers::pi / (2 * kMostHarmonics));
  const Eigen::ArrayXd values = ((angles.cos() - 1) / (length * length)).exp();
  Modes modes;
  double left = 1;
  for (double j = 0; left > 1e-9; ++j) {
    if (j > kMostHarmonics) return {};
    modes.push_back(
        {(j == 0 ? 1 : 2) * (values * (j * angles).cos()).mean(), 0, 2 * std::numbers::pi * j / period});
    left -= modes.back().weight.real();
  }
  return modes;
}

/// Re(a) Re(b) = (Re(a b) + Re(a b̄)) / 2.
Modes multiplied(const Modes& left, const Modes& right) {
  Modes modes;
  for (const Mode& a : left) {
    for (const Mode& b : right) {
      if (a.order > 1 && b.order > 1)
        throw Error(
            "--method state-space cannot take a product of two matern32 or matern52 terms; use --method "
            "vecchia");
      Mode both{a.weight * b.weight,        a.damping + b.damping, a.frequency + b.frequency,
                std::max(a.order, b.order), a.decay + b.decay,     a.roughness + b.roughness};
      if (a.frequency != 0 && b.frequency != 0) {
        both.weight /= 2;
        modes.push_back({a.weight * std::conj(b.weight) / 2.0, both.damping, a.frequency - b.frequency,
                         both.order, both.decay, both.roughness});
      }
      modes.push_back(both);
    }
  }
  return modes;
}

Modes term_modes(const KernelNode& term, const double* values) {
  if (term.type == &kLinear || term.type == &kRationalQuadratic ||
      (term.type == &kCategory && !term.columns.empty())) {
    throw Error("--method state-space cannot take the term {}; use {}--method vecchia", term.type->name,
                term.type == &kLinear ? "--mean linear, or " : "");
  }
  const double variance = values[0] * values[0];
  if (term.columns.empty()) return {{variance}};
  if (term.type == &kMatern12) return {{variance, 0, 0, 1, 0, 1 / values[1]}};
  if (term.type == &kMatern32) return {{variance, 0, 0, 2, std::sqrt(3) / values[1]}};
  if (term.type == &kMatern52) return {{variance, 0, 0, 3, std::sqrt(5) / values[1]}};
  if (term.type == &kRbf) return multiplied({{variance}}, rbf_modes(values[1]));
  const Modes periodic = multiplied({{variance}}, periodic_modes(values[1], values[2]));
  return term.type == &kPeriodic ? periodic : multiplied(periodic, rbf_modes(values[3]));
}

Modes node_modes(const Kernel& kernel, const KernelNode& node) {
  if (node.op == KernelOperator::Term) return term_modes(node, kernel.values().data() + node.first);
  Modes modes = node_modes(kernel, node.children[0]);
  for (const KernelNode& child : std::span(node.children).subspan(1)) {
    const Modes own = node_modes(kernel, child);
    if (own.empty() || modes.empty() || modes.size() * own.size() > 4000) return {};
    if (node.op == KernelOperator::Sum) {
      modes.insert(modes.end(), own.begin(), own.end());
    } else {
      modes = multiplied(modes, own);
    }
  }
  return modes;
}

}  // namespace

std::vector<Mode> kernel_modes(const Kernel& kernel) { return node_modes(kernel, kernel.root()); }

bool has_exact_modes(const Kernel& kernel) {
  bool exact = true;
  for_each_term(kernel.root(), [&](const KernelNode& term) {
    exact = exact && (term.type == &kMatern12 || term.type == &kMatern32 || term.type == &kMatern52 ||
                      term.type == &kConstant);
  });
  return exact;
}

}  // namespace gausskit
