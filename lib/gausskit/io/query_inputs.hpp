#pragma once

#include "gausskit/base/monitor.hpp"
#include "gausskit/io/table/column_values.hpp"
#include "gausskit/regression/model.hpp"

namespace gausskit {

/// The rows of a query that can be predicted, as a model's inputs.
struct QueryInputs {
  Indices rows;
  Matrix inputs;
  /// Empty unless both the model and the query have a noise column.
  Vector noise_sds;
  /// For each input, the first level that training did not have.
  Names new_levels;
};

/// Safe to share between threads.
class QueryReader {
 public:
  /// `date_format`, unless empty, replaces those of training.
  QueryReader(const Dataset& training, const Layout& layout, const std::string& date_format);

  bool knows_noise() const { return knows_noise_; }
  QueryInputs read(const Table& table, bool skip_missing) const;

 private:
  Index inputs_;
  bool knows_noise_;
  /// The inputs, and then the noise column.
  ColumnReader reader_;
};

/// For --grid: `date_format` or, if that is empty, the first that training had.
std::string grid_date_format(const Columns& columns, const std::string& date_format);

Columns with_date_format(Columns columns, const std::string& date_format);

/// Counts the query rows that lie far outside the training range or have a new level, column by column.
class RangeWatch {
 public:
  explicit RangeWatch(const Dataset& data)
      : columns_(data.columns),
        scales_(data.inputs),
        counts_(columns_.size()),
        new_levels_(columns_.size()) {}

  void add(const QueryInputs& query);
  void report(const Monitor& monitor) const;

 private:
  Columns columns_;
  ColumnScales scales_;
  Indices counts_;
  Names new_levels_;
};

}  // namespace gausskit
