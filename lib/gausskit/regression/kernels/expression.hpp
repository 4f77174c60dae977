#pragma once

#include <optional>
#include <string_view>

#include "gausskit/regression/kernels/term.hpp"

namespace gausskit {

/// What was written for one parameter: nothing, `name~value` or `name=value`.
struct Setting {
  enum class Kind { LeftOut, Start, Fixed };
  Kind kind = Kind::LeftOut;
  std::vector<double> values;
  /// Written in brackets, one value per column, rather than as one value shared by all.
  bool is_list = false;
};

enum class KernelOperator { Term, Sum, Product };

/// A kernel as written, before it meets any data.
struct KernelExpression {
  KernelOperator op = KernelOperator::Term;
  std::vector<KernelExpression> children;
  const TermType* type = nullptr;
  std::optional<Names> on;
  /// One per parameter of the type.
  std::vector<Setting> settings;
};

/// The sum or product of the parts, which takes in those of its own kind; one part is itself.
KernelExpression joined(KernelOperator op, std::vector<KernelExpression> parts);

/// Throws UsageError, with the place and the nearest valid name.
KernelExpression parse_kernel(std::string_view text);

}  // namespace gausskit
