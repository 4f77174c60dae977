#include "gausskit/io/table/table.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>

#include "gausskit/base/error.hpp"
#include "gausskit/base/limits.hpp"
#include "gausskit/base/parallel.hpp"
#include "gausskit/base/text.hpp"

namespace gausskit {
namespace {

/// Rows that decide what kind of column it is.
constexpr Index kSampledRows = 2000;

/// What is left of a number with a unit once its digits and marks are gone; nothing for other text.
std::optional<std::string> decoration(std::string_view cell) {
  const size_t digit = cell.find_first_of("0123456789");
  const auto letter = [](char c) { return std::isalpha(static_cast<unsigned char>(c)) != 0 || c == '#'; };
  if (digit == std::string_view::npos || std::ranges::any_of(cell.substr(0, digit), letter))
    return std::nullopt;
  std::string rest(cell);
  std::erase_if(
      rest, [](char c) { return std::string_view("0123456789.,+-() ").find(c) != std::string_view::npos; });
  return rest;
}

}  // namespace

std::optional<Index> Layout::find(std::string_view name) const {
  return name.empty() ? std::nullopt : find_name(columns, name);
}

Index Layout::require(std::string_view name) const {
  if (const auto found = find(name)) return *found;
  if (columns.size() == 1 && columns[0].find(' ') != std::string::npos) {
    throw Error(
        "{}: there is only the column {}; separate columns with commas, semicolons or tabs, not spaces", file,
        quote(columns[0]));
  }
  Names named = columns;
  std::erase(named, "");
  throw Error("{}: there is no column {}; {}{}", file, quote(name),
              has_header ? "" : "the file has no header, so ", suggest_name(named, name));
}

Indices Layout::require(const Names& names) const {
  Indices found;
  for (const std::string& name : names) found.push_back(require(name));
  return found;
}

void Records::add(std::string_view record, Index line) {
  entries.push_back({std::ssize(text), std::ssize(record), line});
  text.insert(text.end(), record.begin(), record.end());
}

Table::Table(std::shared_ptr<const Layout> layout, Records records)
    : layout_(std::move(layout)), text_(std::move(records.text)) {
  cells_.reserve(std::min(records.size() * width(), std::ssize(text_) + records.size()) + 1);
  for (const Records::Entry& entry : records.entries) {
    const Index before = std::ssize(cells_);
    if (!split_record(std::span(text_).subspan(entry.begin, entry.size), layout_->dialect.separator,
                      cells_)) {
      throw Error("{}, line {}: text follows a closing quote; double the quotes inside a quoted cell",
                  layout_->file, entry.line);
    }
    const Index count = std::ssize(cells_) - before;
    Index filled = count;
    while (filled > 0 && cells_[before + filled - 1].empty()) --filled;
    // pandas writes a missing value in a table of one column as "".
    if (width() == 1 && count == 1 && entry.size > 0 && text_[entry.begin] == '"') filled = 1;
    if (filled > 0 && (count < width() || filled > width())) {
      throw Error(
          "{}, line {}: the row has {} and the header {}; {}", layout_->file, entry.line,
          counted(count, "cell"), width(),
          count < width()
              ? "fill in or remove the row"
              : "name every column, and quote cells that contain the separator, such as a decimal comma");
    }
    cells_.resize(before + (filled > 0 ? width() : 0));
    if (filled > 0) lines_.push_back(entry.line);
  }
}

void Table::fail(Index row, Index column, std::string_view problem) const {
  throw Error("{}, line {}, column {}: {}", layout_->file, line(row), quote(layout_->columns[column]),
              problem);
}

std::string Table::why_not_a_number(Index row, Index column) const {
  const std::string_view text = trim(cell(row, column));
  const std::string value = quote(text);
  if (is_missing(text)) {
    return fmt::format("{}; fill it in or leave the row out",
                       text.empty() ? "the cell is empty" : value + " is a missing value");
  }
  if (could_be_thousands(text)) {
    return fmt::format(
        "{} could have a decimal mark or a thousands separator; say which mark is decimal with --decimal "
        "point or --decimal comma",
        value);
  }
  if (any_number(text))
    return fmt::format("{} has another decimal mark than expected; use --decimal point or --decimal comma",
                       value);
  if (const auto unit = decoration(text)) {
    return fmt::format("{} is not a plain number; remove {}", value,
                       unit->empty() ? "its separators" : "the unit or symbol " + quote(*unit));
  }
  if (row == 0 && !is_text(column))
    return fmt::format("{} is not a number; if this is a row of units or a second header, remove it", value);
  if (row == rows() - 1 && !is_text(column))
    return fmt::format("{} is not a number; if this is a row of totals or a note, remove it", value);
  return fmt::format("{} is text, and the column must hold finite numbers", value);
}

double Table::number(Index row, Index column, bool allow_missing, std::string_view advice) const {
  if (const auto value = cell_number(cell(row, column), layout_->dialect)) {
    if (std::abs(*value) <= limits::magnitude) return *value;
    fail(row, column,
         fmt::format("{} is beyond the limit of {}; change the units", *value, limits::magnitude));
  }
  if (allow_missing && is_missing(cell(row, column))) return std::numeric_limits<double>::quiet_NaN();
  fail(row, column, why_not_a_number(row, column).append(any_number(cell(row, column)) ? "" : advice));
}

Matrix Table::numbers(const Indices& columns, bool allow_missing) const {
  Matrix values(rows(), std::ssize(columns));
  parallel_blocks(rows(), 4096, [&](Index first, Index count) {
    for (Index row = first; row < first + count; ++row) {
      for (Index c = 0; c < values.cols(); ++c) values(row, c) = number(row, columns[c], allow_missing);
    }
  });
  return values;
}

bool Table::is_text(Index column) const {
  Index balance = 0;
  for (Index row = 0; row < rows(); row += 1 + rows() / kSampledRows) {
    if (!is_missing(cell(row, column))) balance += any_number(cell(row, column)) ? -1 : 1;
  }
  return balance > 0;
}

bool Table::is_decorated_number(Index column) const {
  std::map<std::string, Index> counts;
  Index filled = 0;
  Index most = 0;
  for (Index row = 0; row < rows(); row += 1 + rows() / kSampledRows) {
    if (is_missing(cell(row, column))) continue;
    ++filled;
    if (const auto unit = decoration(cell(row, column))) most = std::max(most, ++counts[*unit]);
  }
  return 2 * most > filled;
}

void Table::reject_totals_row(const Indices& columns) const {
  static const Names labels = {"total",    "totals",  "grand total", "sum",
                               "subtotal", "average", "summe",       "gesamt"};
  const Index last = rows() - 1;
  if (last < 2) return;
  for (Index column = 0; column < width(); ++column) {
    std::string_view label = cell(last, column);
    if (label.ends_with(':')) label.remove_suffix(1);
    if (!find_name(labels, label)) continue;
    Index uses = 0;  // A level of a category stands in other rows too.
    for (Index row = 0; row < rows(); ++row) uses += cell(row, column) == cell(last, column) ? 1 : 0;
    if (uses == 1) fail(last, column, fmt::format("{} marks a row of totals; remove it", quote(label)));
  }
  const auto is_sum = [&](Index column) {
    double sum = 0;
    for (Index row = 0; row < last; ++row)
      sum += cell_number(cell(row, column), layout_->dialect).value_or(0);
    return sum != 0 && std::abs(cell_number(cell(last, column), layout_->dialect).value_or(0) - sum) <=
                           1e-6 * std::abs(sum);
  };
  if (last >= 6 && columns.size() >= 2 && std::ranges::all_of(columns, is_sum)) {
    fail(last, columns[0], "the last row holds the totals of the others; remove it");
  }
}

}  // namespace gausskit
