#pragma once

#include "gausskit/regression/inference/inference.hpp"

namespace gausskit {

/// The sizes that starts, bounds and priors are multiples of.
struct DataScales {
  explicit DataScales(const Observations& data);

  ColumnScales columns;
  /// The targets less their least-squares mean.
  Vector residuals;
  /// Their root mean square, which the kernel has to explain, and their sd, which the noise could.
  double signal, spread;
  /// Whether the mean alone explains the targets, so that they give no scale.
  bool flat;
};

/// One learned number: z = (value - typical) / unit, on the free scale of its role.
struct Variable {
  /// The entries that it sets, among the kernel's parameters followed by noise_sd.
  Indices entries;
  Role role;
  /// The median of the weak prior.
  double typical;
  double unit = 1;
  /// Of z under the weak prior.
  double prior_sd;
  double lower, upper;
  /// Whether the user gave its start.
  bool started;
  /// Unless empty, each entry is this multiple of the value.
  Vector ratios;
};

/// The learned hyperparameters as a vector that does not depend on the units of the data.
class ParameterSpace {
 public:
  ParameterSpace(Hyperparameters base, bool learn_noise, const DataScales& scales);

  const std::vector<Variable>& variables() const { return variables_; }
  Index size() const { return std::ssize(variables_); }
  bool is_noise(const Variable& variable) const {
    return variable.entries[0] == base_.kernel.parameter_count();
  }
  const KernelParameter& parameter(const Variable& variable) const {
    return base_.kernel.parameters()[variable.entries[0]];
  }
  Vector lower() const;
  Vector upper() const;

  /// With one variable for the lengths of a term, which keep the ratios of their columns' sds.
  ParameterSpace with_lengths_in_step() const;

  Hyperparameters at(const Vector& point) const;
  Vector locate(const Hyperparameters& hyperparameters) const;
  /// The user's starts, and typical values for the rest.
  Vector origin() const;

  /// A likelihood's slope, by these variables.
  Slope reduce(const Slope& slope) const;
  /// The weak prior: independent normals on z, with heavy tails. Its logarithm here is 0 at the typical
  /// values.
  double log_prior(const Vector& point) const;
  void add_prior(const Vector& point, Slope& slope) const;

  /// One message for each variable on a bound, unless that only means that an input does not matter.
  Names bound_warnings(const Vector& point, const Columns& columns) const;

 private:
  void add_node(const KernelNode& node, double amplitude, double amplitude_sd, const DataScales& scales);
  void add_term(const KernelNode& term, double amplitude, double amplitude_sd, const DataScales& scales);
  double fixed_amplitude(const KernelNode& node, const DataScales& scales) const;

  Hyperparameters base_;
  std::vector<Variable> variables_;
};

}  // namespace gausskit
