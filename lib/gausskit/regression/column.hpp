#pragma once

#include <string>

#include "gausskit/base/types.hpp"

namespace gausskit {

/// One input of a regression.
struct Column {
  std::string name;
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

/// A quantile of the gaps between neighbouring distinct values, and how many there are.
std::pair<double, Index> gap_quantile(const Vector& values, double share);

/// A column name as the kernel and mean languages write it: in double quotes unless it is a plain word.
std::string column_syntax(const std::string& name);

/// Takes a plain word or a name in double quotes off the front of `text`; empty if there is none.
std::string take_name(std::string_view& text);

}  // namespace gausskit
