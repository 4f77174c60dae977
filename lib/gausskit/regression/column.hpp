#pragma once

#include <string>

#include "gausskit/base/types.hpp"

namespace gausskit {

enum class ColumnKind { Number, Date, Category };

/// An input or target of a regression. A date's value is in days. A category's is the index of its level,
/// or negative for a level that it does not list.
struct Column {
  std::string name;
  ColumnKind kind = ColumnKind::Number;
  Names levels;
  /// As parse_date() takes it.
  std::string date_format;

  bool is_category() const { return kind == ColumnKind::Category; }
  /// A value as the user would write it.
  std::string show(double value) const;
};
using Columns = std::vector<Column>;

Names names_of(const Columns& columns);

/// Where each column's training values lie. Starts, bounds and priors are multiples of these,
/// which standardises the data without touching a number that the user sees.
struct ColumnScales {
  explicit ColumnScales(const Matrix& inputs);

  bool is_constant(Index column) const { return sd(column) == 0; }

  Vector mean, sd, low, high;
};

/// A column name as the kernel and mean languages write it: in double quotes unless it is a plain word.
std::string column_syntax(const std::string& name);

/// Takes a plain word or a name in double quotes off the front of `text`; empty if there is none.
std::string take_name(std::string_view& text);

}  // namespace gausskit
