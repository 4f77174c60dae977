#pragma once

#include <array>

#include "gausskit/base/monitor.hpp"
#include "gausskit/io/table/column_values.hpp"
#include "gausskit/io/table/writer.hpp"
#include "gausskit/regression/predictor.hpp"

namespace gausskit {

/// A column that a result adds to a table.
struct AddedColumn {
  std::string name;
  Vector values;
  /// Unless null, each value stands for one of these.
  const Names* levels = nullptr;
};
using AddedColumns = std::vector<AddedColumn>;

/// Which columns a prediction adds.
struct PredictionColumns {
  bool mean_only = false;
  double level = 0.95;
  std::optional<std::array<double, 2>> within;
  /// False for a query without the model's noise column.
  bool knows_noise = true;

  void append(AddedColumns& columns, const Column& target, const Prediction& prediction) const;
  /// One slope for each of the inputs `along`.
  void append_slopes(AddedColumns& columns, const Dataset& data, const Indices& along,
                     const std::vector<Marginals>& slopes) const;
};

/// The table's header followed by `added`. Throws if it has one of those already.
std::string extended_header(const Layout& layout, const Names& added);
std::string extended_header(const Layout& layout, const AddedColumns& added);

/// Each of the table's rows followed by its values. Value i belongs to table row `rows[i]`;
/// the other rows get empty cells.
std::string extended_rows(const Table& table, const Indices& rows, const AddedColumns& added);

}  // namespace gausskit
