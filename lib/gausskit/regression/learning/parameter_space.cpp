#include "gausskit/regression/learning/parameter_space.hpp"

#include <algorithm>
#include <cmath>

#include "gausskit/base/error.hpp"
#include "gausskit/base/text.hpp"
#include "gausskit/regression/inference/mean_estimate.hpp"

namespace gausskit {
namespace {

/// A variance within a factor e^1.5 of the typical one.
constexpr double kAmplitudePriorSd = 0.75;
/// For what the data give little hint of, such as the share of one term in a sum.
constexpr double kVaguePriorSd = 1.5;

/// Beyond this many sds the prior falls off only as a power, so that clear evidence overrules it.
constexpr double kTailStart = 3;

double root_mean_square(const Vector& values) {
  return std::sqrt(values.squaredNorm() / static_cast<double>(values.size()));
}

Vector all_values(const Hyperparameters& hyperparameters) {
  Vector values(hyperparameters.kernel.parameter_count() + 1);
  values << hyperparameters.kernel.values(), hyperparameters.noise_sd;
  return values;
}

/// Σ (x - offset)² on average, for one column of a linear term.
double linear_spread(const Kernel& kernel, const KernelNode& term, Index c, const ColumnScales& scales) {
  const Index offset = term.first + std::ssize(term.columns) + c;
  const Index column = term.columns[c];
  const double spread = std::hypot(scales.sd(column), scales.mean(column) - kernel.values()(offset));
  return spread > 0 ? spread : 1;
}

}  // namespace

DataScales::DataScales(const Observations& data)
    : columns(data.inputs),
      residuals(data.targets -
                data.basis * MeanEstimate::from_whitened(data.basis, data.targets).coefficients()),
      signal(root_mean_square(residuals)),
      spread(root_mean_square(residuals.array() - residuals.mean())),
      flat(signal <= 1e-12 * root_mean_square(data.targets)) {
  if (flat) signal = data.targets.isZero(0) ? 1 : root_mean_square(data.targets);
  if (flat || spread <= 1e-12 * signal) spread = signal;
}

ParameterSpace::ParameterSpace(Hyperparameters base, bool learn_noise, const DataScales& scales)
    : base_(std::move(base)) {
  Vector values = base_.kernel.values();
  for (Index p = 0; p < values.size(); ++p) {
    const KernelParameter& entry = base_.kernel.parameters()[p];
    if (entry.type->role == Role::Offset && entry.kind == Setting::Kind::LeftOut)
      values(p) = scales.columns.mean(*entry.column);
  }
  base_.kernel.set_values(values);
  add_node(base_.kernel.root(), scales.signal, kAmplitudePriorSd, scales);
  if (learn_noise) {
    variables_.push_back({.entries = {values.size()},
                          .role = Role::Amplitude,
                          .typical = std::sqrt(0.1) * scales.spread,
                          .prior_sd = kAmplitudePriorSd,
                          .lower = std::log(1e-5),
                          .upper = std::log(1e2),
                          .started = false});
  }
  const Vector start = origin();
  for (Index v = 0; v < size(); ++v) {
    variables_[v].lower = std::min(variables_[v].lower, start(v) - 3);
    variables_[v].upper = std::max(variables_[v].upper, start(v) + 3);
  }
}

/// The size of a factor whose amplitude is fixed, or 0 if it is learned.
double ParameterSpace::fixed_amplitude(const KernelNode& node, const DataScales& scales) const {
  const Kernel& kernel = base_.kernel;
  if (node.op != KernelOperator::Term || node.first == node.last ||
      kernel.parameters()[node.first].kind != Setting::Kind::Fixed) {
    return 0;
  }
  if (node.type != &kLinear) return kernel.values()(node.first);
  double size = 0;
  for (Index c = 0; c < std::ssize(node.columns); ++c) {
    size = std::hypot(size, kernel.values()(node.first + c) * linear_spread(kernel, node, c, scales.columns));
  }
  return size;
}

void ParameterSpace::add_node(const KernelNode& node, double amplitude, double amplitude_sd,
                              const DataScales& scales) {
  if (node.op == KernelOperator::Term) add_term(node, amplitude, amplitude_sd, scales);
  if (node.op == KernelOperator::Sum) {
    const double share = amplitude / std::sqrt(static_cast<double>(node.children.size()));
    for (const KernelNode& child : node.children) add_node(child, share, kVaguePriorSd, scales);
  }
  if (node.op != KernelOperator::Product) return;
  for (const KernelNode& child : node.children) {
    if (const double fixed = fixed_amplitude(child, scales); fixed > 0) amplitude /= fixed;
  }
  for (const KernelNode& child : node.children) {
    add_node(child, amplitude, amplitude_sd, scales);
    if (fixed_amplitude(child, scales) == 0) amplitude = 1;
  }
}

void ParameterSpace::add_term(const KernelNode& term, double amplitude, double amplitude_sd,
                              const DataScales& scales) {
  const double root_width = std::sqrt(static_cast<double>(term.columns.size()));
  const size_t before = variables_.size();
  for (Index p = term.first; p < term.last; ++p) {
    const KernelParameter& entry = base_.kernel.parameters()[p];
    const Role role = entry.type->role;
    const bool started = entry.kind == Setting::Kind::Start;
    if (entry.kind == Setting::Kind::Fixed || (role == Role::Offset && !started)) continue;
    const double column_sd =
        entry.column && !scales.columns.is_constant(*entry.column) ? scales.columns.sd(*entry.column) : 1;
    Variable variable{.entries = {p},
                      .role = role,
                      .typical = 1,
                      .prior_sd = kVaguePriorSd,
                      .lower = std::log(1e-6),
                      .upper = std::log(1e5),
                      .started = started};
    switch (role) {
      case Role::Slope:
      case Role::Amplitude:
        variable.typical = amplitude;
        if (role == Role::Slope)
          variable.typical /= root_width * linear_spread(base_.kernel, term, p - term.first, scales.columns);
        variable.prior_sd = amplitude_sd;
        variable.upper = std::log(1e3);
        break;
      case Role::Length:
        variable.prior_sd = amplitude_sd == kVaguePriorSd ? kVaguePriorSd : 1;
        [[fallthrough]];
      case Role::Decay:
        variable.typical = root_width * column_sd;
        variable.lower = std::log(1e-9);
        break;
      case Role::Period:
        variable.typical = column_sd;
        variable.prior_sd = 10;
        variable.upper = std::log(1e3);
        break;
      case Role::Shape:
        variable.lower = std::log(1e-3);
        variable.upper = std::log(1e4);
        break;
      case Role::Correlation:
        variable = {{p}, role, 0.8, 1, 2, -10, 20, started};
        break;
      case Role::Offset:
        variable = {{p}, role, scales.columns.mean(*entry.column), column_sd, 10, -1e3, 1e3, started};
        break;
    }
    if (!entry.tied || variables_.size() == before) {
      variables_.push_back(variable);
      continue;
    }
    // A shared value is typical of the geometric mean of its columns.
    Variable& shared = variables_.back();
    shared.entries.push_back(p);
    if (role != Role::Offset)
      shared.typical *=
          std::pow(variable.typical / shared.typical, 1.0 / static_cast<double>(shared.entries.size()));
  }
}

ParameterSpace ParameterSpace::with_lengths_in_step() const {
  ParameterSpace smaller = *this;
  smaller.variables_.clear();
  for (const Variable& variable : variables_) {
    if (variable.role != Role::Length || smaller.size() == 0 ||
        smaller.variables_.back().role != Role::Length) {
      smaller.variables_.push_back(variable);
      continue;
    }
    Variable& shared = smaller.variables_.back();
    shared.entries.push_back(variable.entries[0]);
    shared.ratios.conservativeResizeLike(Vector::Ones(std::ssize(shared.entries)));
    shared.ratios.tail(1).setConstant(variable.typical / shared.typical);
  }
  return smaller;
}

Vector ParameterSpace::lower() const {
  return Vector::NullaryExpr(size(), [&](Index v) { return variables_[v].lower; });
}

Vector ParameterSpace::upper() const {
  return Vector::NullaryExpr(size(), [&](Index v) { return variables_[v].upper; });
}

Hyperparameters ParameterSpace::at(const Vector& point) const {
  Vector values = all_values(base_);
  for (Index v = 0; v < size(); ++v) {
    const Variable& variable = variables_[v];
    values(variable.entries)
        .setConstant(from_free_scale(
            variable.role, to_free_scale(variable.role, variable.typical) + variable.unit * point(v)));
    if (variable.ratios.size() > 0) values(variable.entries).array() *= variable.ratios.array();
  }
  Hyperparameters result = base_;
  result.kernel.set_values(values.head(values.size() - 1));
  result.noise_sd = values(values.size() - 1);
  return result;
}

Vector ParameterSpace::locate(const Hyperparameters& hyperparameters) const {
  const Vector values = all_values(hyperparameters);
  return Vector::NullaryExpr(size(), [&](Index v) {
    const Variable& variable = variables_[v];
    const double value = values(variable.entries[0]);
    return (to_free_scale(variable.role, value) - to_free_scale(variable.role, variable.typical)) /
           variable.unit;
  });
}

Vector ParameterSpace::origin() const {
  const Vector written = locate(base_);
  return Vector::NullaryExpr(size(), [&](Index v) { return variables_[v].started ? written(v) : 0; });
}

Slope ParameterSpace::reduce(const Slope& slope) const {
  Matrix jacobian = Matrix::Zero(size(), slope.gradient.size());
  for (Index v = 0; v < size(); ++v) jacobian(v, variables_[v].entries).setConstant(variables_[v].unit);
  return {jacobian * slope.gradient, jacobian * slope.information * jacobian.transpose()};
}

double ParameterSpace::log_prior(const Vector& point) const {
  double sum = 0;
  for (Index v = 0; v < size(); ++v) {
    const double z = std::abs(point(v)) / variables_[v].prior_sd;
    sum -= z < kTailStart ? 0.5 * z * z : kTailStart * kTailStart * (0.5 + std::log(z / kTailStart));
  }
  return sum;
}

void ParameterSpace::add_prior(const Vector& point, Slope& slope) const {
  for (Index v = 0; v < size(); ++v) {
    const double precision = std::pow(std::max(variables_[v].prior_sd, std::abs(point(v)) / kTailStart), -2);
    slope.gradient(v) -= precision * point(v);
    slope.information(v, v) += precision;
  }
}

Names ParameterSpace::bound_warnings(const Vector& point, const Columns& columns) const {
  const Vector values = all_values(at(point));
  Names warnings;
  for (Index v = 0; v < size(); ++v) {
    const Variable& variable = variables_[v];
    const bool low = point(v) < variable.lower + 1e-6;
    if (!low && point(v) < variable.upper - 1e-6) continue;
    const double value = values(variable.entries[0]);
    if (is_noise(variable)) {
      warnings.push_back(fmt::format("noise_sd ended on its {} bound, {:.3g}{}", low ? "lower" : "upper",
                                     value, low ? "; if the data have no noise, say --noise-sd 0" : ""));
      continue;
    }
    const KernelParameter& entry = parameter(variable);
    const bool stretches =
        variable.role == Role::Length || variable.role == Role::Decay || variable.role == Role::Shape;
    if (variable.role == Role::Correlation) continue;
    if (entry.column && (low ? variable.role == Role::Slope : stretches)) continue;
    warnings.push_back(fmt::format(
        "{} of {}{} ended on its {} bound, {:.3g}; another kernel or mean may suit the data better",
        entry.type->name, entry.term->name, entry.column ? " for " + quote(columns[*entry.column].name) : "",
        low ? "lower" : "upper", value));
  }
  return warnings;
}

}  // namespace gausskit
