#pragma once

#include <span>
#include <string_view>

#include "gausskit/base/simd.hpp"

/// A term is a leaf of the kernel language: a formula and its derivatives over SIMD lanes.
/// To add one, write its TermType in a file of its own and list it in term.cpp.
namespace gausskit {

/// kLanes pairs of points. Each side is one pack per input column.
struct PackPair {
  const Pack* left;
  const Pack* right;
};

/// What a parameter measures, which decides its start, bounds and prior.
enum class Role {
  Amplitude,    ///< In units of the target.
  Slope,        ///< In units of the target per unit of its column.
  Length,       ///< In units of its column.
  Decay,        ///< A length that spans several periods.
  Period,       ///< In units of its column.
  Shape,        ///< A positive number without a unit.
  Correlation,  ///< From 0 to 1.
  Offset,       ///< A value of its column; the only role that may be negative.
};

constexpr bool is_distance(Role role) {
  return role == Role::Length || role == Role::Decay || role == Role::Period;
}

/// A value on the unbounded scale that derivatives refer to: an offset itself, the log odds of a
/// correlation, and otherwise the logarithm.
double to_free_scale(Role role, double value);
double from_free_scale(Role role, double free);

/// The columns that a term takes.
enum class Domain { Numbers, Levels, None };

struct ParameterType {
  std::string_view name;
  Role role;
  bool per_column;
};

/// One call of a term. Its parameters are in the order of its type, with one entry per column for
/// those that are per column.
struct TermCall {
  std::span<const PackPair> pairs;
  std::span<const Index> columns;
  const double* parameters;
  const double* reciprocals;
  Pack* values;
  /// Null, or where the derivatives of pair i go, from i * stride on. Each is by the
  /// parameter on its free scale.
  Pack* derivatives;
  Index stride;

  Index width() const { return std::ssize(columns); }
  Pack* derivatives_of(Index pair) const { return derivatives + pair * stride; }
  /// Subtract before squaring: with timestamps near 1e9, |a|² + |b|² - 2ab loses every digit.
  Pack difference(Index pair, Index c) const {
    return pairs[pair].left[columns[c]] - pairs[pair].right[columns[c]];
  }
};

struct TermType {
  std::string_view name;
  /// The first is the amplitude, `sd`.
  std::vector<ParameterType> parameters;
  void (*evaluate)(const TermCall&);
  Domain domain = Domain::Numbers;
  /// Whether its functions have one.
  bool has_derivative = true;
};

extern const TermType kRbf, kMatern12, kMatern32, kMatern52, kRationalQuadratic;
extern const TermType kPeriodic, kLocalPeriodic, kLinear, kConstant, kCategory;

const std::vector<const TermType*>& term_types();

}  // namespace gausskit
