#pragma once

#include <unordered_map>

#include "gausskit/io/table/table.hpp"
#include "gausskit/regression/column.hpp"

/// A table's columns as numbers, dates or categories.
namespace gausskit {

/// Whether most cells are dates, in ISO 8601, a common format or `date_format`.
bool holds_dates(const Table& table, Index column, const std::string& date_format);

/// Without levels yet. Throws where the cells leave the kind or the order of day and month open.
Column describe_column(const Table& table, Index column, bool categorical, const std::string& date_format);

/// Lists the levels of these rows that a category lacks, in the order in which they come.
void add_levels(Column& described, const Table& table, Index column, const Indices& rows);

/// Reads columns that are found by name. Safe to share between threads.
class ColumnReader {
 public:
  /// `advice` ends the error for text in a column of numbers.
  explicit ColumnReader(Columns columns, std::string advice = "");

  const Columns& columns() const { return columns_; }
  /// Missing cells are NaN. Throws, with the cause, on any other that does not fit its column.
  Matrix read(const Table& table) const;

 private:
  double level_code(Index column, std::string_view cell) const;

  Columns columns_;
  std::string advice_;
  std::vector<std::unordered_map<std::string, Index>> codes_;
};

}  // namespace gausskit
