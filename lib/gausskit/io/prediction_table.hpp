#pragma once

#include <array>

#include "gausskit/base/monitor.hpp"
#include "gausskit/io/table/writer.hpp"
#include "gausskit/regression/scores.hpp"

namespace gausskit {

/// The columns that a prediction adds to a table.
struct PredictionColumns {
  bool mean_only = false;
  double level = 0.95;
  std::optional<std::array<double, 2>> within;

  Names names(const std::string& target) const;
  Matrix values(const Prediction& prediction) const;
};

/// The table's header followed by `added`. Throws if it has one of those already.
std::string extended_header(const Layout& layout, const Names& added);

/// Each of the table's rows followed by its values. Row i of `values` belongs to table row `rows[i]`;
/// the other rows get empty cells.
std::string extended_rows(const Table& table, const Indices& rows, const MatrixView& values);

/// The rows of a query that can be predicted, as a model's inputs.
struct QueryInputs {
  QueryInputs(const Table& table, const Columns& columns, bool skip_missing);

  Indices rows;
  Matrix inputs;
};

/// Counts the query rows that lie far outside the training range, column by column.
class RangeWatch {
 public:
  explicit RangeWatch(const Dataset& data)
      : columns_(data.columns), scales_(data.inputs), counts_(columns_.size()) {}

  void add(const Matrix& inputs);
  void report(const Monitor& monitor) const;

 private:
  Columns columns_;
  ColumnScales scales_;
  Indices counts_;
};

}  // namespace gausskit
