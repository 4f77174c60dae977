#pragma once

#include <functional>

#include "gausskit/io/output.hpp"
#include "gausskit/io/table/table.hpp"

namespace gausskit {

/// Builds CSV text cell by cell.
class CsvText {
 public:
  explicit CsvText(const Dialect& dialect = {}) : dialect_(dialect) {}

  /// Quoted where needed, and guarded where a spreadsheet would take it for a formula.
  CsvText& text(std::string_view cell);
  CsvText& texts(const Names& cells);
  /// The cells of a row as they came.
  CsvText& row(const Table& table, Index row);
  /// In the shortest form that reads back exactly. Throws if it is not finite.
  CsvText& number(double value);
  /// A number or, unless `levels` is null, the level that it stands for.
  CsvText& value(double code, const Names* levels) {
    return levels == nullptr ? number(code) : text((*levels)[static_cast<size_t>(code)]);
  }
  template <class Values>
  CsvText& numbers(const Values& values) {
    for (Index i = 0; i < values.size(); ++i) number(values(i));
    return *this;
  }
  CsvText& end_row();

  const std::string& str() const { return text_; }
  std::string take();

 private:
  void separate();

  Dialect dialect_;
  std::string text_;
  bool row_started_ = false;
};

/// Formats items 0 ... count - 1, each of about `cells` cells, on all threads, and writes them in order.
void write_items(Output& output, Index count, Index cells, const std::function<void(Index, CsvText&)>& format,
                 const Dialect& dialect = {});

/// A matrix, row by row.
void write_rows(Output& output, const MatrixView& values);

}  // namespace gausskit
