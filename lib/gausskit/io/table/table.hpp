#pragma once

#include <memory>

#include "gausskit/base/types.hpp"
#include "gausskit/io/table/cells.hpp"

namespace gausskit {

/// What a table's first lines say about the rest.
struct Layout {
  std::string file;
  /// An index column has an empty name.
  Names columns;
  Dialect dialect;
  bool has_header = true;

  std::optional<Index> find(std::string_view name) const;
  /// Throws with the nearest name.
  Index require(std::string_view name) const;
  Indices require(const Names& names) const;
};

/// Consecutive records as read, not yet split into cells.
struct Records {
  struct Entry {
    Index begin, size, line;
  };
  std::vector<char> text;
  std::vector<Entry> entries;

  Index size() const { return std::ssize(entries); }
  std::string_view operator[](Index i) const {
    return {text.data() + entries[i].begin, static_cast<size_t>(entries[i].size)};
  }
  void add(std::string_view record, Index line);
};

/// Rows of cells, all as wide as the header. Blank rows are gone.
class Table {
 public:
  Table(std::shared_ptr<const Layout> layout, Records records);
  Table(Table&&) = default;
  Table& operator=(Table&&) = default;

  const Layout& layout() const { return *layout_; }
  Index rows() const { return std::ssize(lines_); }
  Index width() const { return std::ssize(layout_->columns); }
  Index line(Index row) const { return lines_[row]; }
  std::string_view cell(Index row, Index column) const { return cells_[row * width() + column]; }

  /// Throws, with the cause, unless the cell is a number. With `allow_missing`, a missing one is NaN.
  /// `advice` ends the error for a cell that is text.
  double number(Index row, Index column, bool allow_missing = false, std::string_view advice = "") const;
  Matrix numbers(const Indices& columns, bool allow_missing = false) const;

  /// Whether most of the cells that are filled are not numbers.
  bool is_text(Index column) const;
  /// Whether most are numbers with the same symbols round them, such as `12 km/h`, `$3` or `1,234.5`.
  bool is_decorated_number(Index column) const;
  /// Throws if the last row is labelled as a total, or holds the sums of `columns`.
  void reject_totals_row(const Indices& columns) const;

  /// Throws "file, line, column: problem".
  [[noreturn]] void fail(Index row, Index column, std::string_view problem) const;

 private:
  std::string why_not_a_number(Index row, Index column) const;

  std::shared_ptr<const Layout> layout_;
  std::vector<char> text_;
  Cells cells_;
  Indices lines_;
};

}  // namespace gausskit
