#pragma once

#include "gausskit/regression/column.hpp"
#include "gausskit/regression/kernels/expression.hpp"

namespace gausskit {

/// One entry of a kernel's parameter vector.
struct KernelParameter {
  const TermType* term;
  const ParameterType* type;
  /// The input it belongs to, if it is per column.
  std::optional<Index> column;
  Setting::Kind kind;
  /// Always has the value of the entry before it: one number was written for all columns.
  bool tied;
};

struct KernelNode {
  KernelOperator op;
  std::vector<KernelNode> children;
  const TermType* type = nullptr;
  Indices columns;
  /// The parameters of this node and all below it are first ... last - 1.
  Index first = 0;
  Index last = 0;

  bool operator==(const KernelNode&) const = default;
};

/// A covariance function over the rows of a table: a tree of sums, products and terms, with a value
/// for every parameter, in the units of the data.
class Kernel {
 public:
  Kernel() = default;
  /// Finds the columns. Parameters left out start as 1, and offsets and correlations as 0. With `scales`, a
  /// term drops the constant columns about which nothing was fixed, since the data cannot tell how they
  /// matter.
  Kernel(const KernelExpression& expression, const Columns& columns, const ColumnScales* scales = nullptr);

  const KernelNode& root() const { return root_; }
  const std::vector<KernelParameter>& parameters() const { return parameters_; }
  Index parameter_count() const { return values_.size(); }
  const Vector& values() const { return values_; }
  void set_values(const Vector& values);

  bool operator==(const Kernel& other) const { return root_ == other.root_ && values_ == other.values_; }

  /// Writes k for each pair to `values` and, unless it is null, parameter_count() derivatives for
  /// each pair to `derivatives`, as TermCall defines them.
  void evaluate(std::span<const PackPair> pairs, Pack* values, Pack* derivatives = nullptr) const;

  /// With every parameter that is not fixed started at its value.
  KernelExpression as_starts(const Columns& columns) const;
  /// In the kernel language with every parameter fixed; exact unless `digits` is given.
  std::string to_string(const Columns& columns, std::optional<int> digits = std::nullopt) const;

 private:
  KernelNode bind(const KernelExpression& expression, const Columns& columns, const ColumnScales* scales);
  void bind_term(const KernelExpression& term, const Columns& columns, const ColumnScales* scales,
                 KernelNode& node);
  void add_parameter(const KernelParameter& parameter, double value);
  void fix_spare_amplitudes(const KernelNode& product);
  void evaluate_node(const KernelNode& node, std::span<const PackPair> pairs, Pack* values,
                     Pack* derivatives) const;

  KernelNode root_{};
  std::vector<KernelParameter> parameters_;
  Vector values_;
  Vector reciprocals_;
};

/// Calls `visit` for each term under `node`, in the order written.
template <class Visit>
void for_each_term(const KernelNode& node, const Visit& visit) {
  if (node.op == KernelOperator::Term) visit(node);
  for (const KernelNode& child : node.children) for_each_term(child, visit);
}

}  // namespace gausskit
