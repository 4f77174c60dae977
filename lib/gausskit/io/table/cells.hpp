#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <vector>

/// The syntax of one record and of one cell.
namespace gausskit {

struct Dialect {
  char separator = ',';
  bool decimal_comma = false;
  /// Whether the user named the decimal mark, so that `1,234` and `1.234` need no evidence.
  bool mark_is_given = false;
};

using Cells = std::vector<std::string_view>;

/// Appends the cells of a record, without their quotes, surrounding spaces and formula guard.
/// Rewrites the record in place. False if text follows a closing quote.
bool split_record(std::span<char> record, char separator, Cells& cells);

/// Whether a quoted cell is open at the end of `line`, given whether one was at its start.
bool ends_inside_quotes(std::string_view line, std::string_view separators, bool inside);

/// Empty, NA, NaN and the like.
bool is_missing(std::string_view cell);

/// Nothing for text, and for a number whose mark could be a thousands separator.
std::optional<double> cell_number(std::string_view cell, const Dialect& dialect);

/// A number with either decimal mark.
std::optional<double> any_number(std::string_view cell);

/// Like 1,234 or -12.500: one mark, after one to three digits and before exactly three.
bool could_be_thousands(std::string_view cell);

/// Whether a spreadsheet would run this text as a formula.
bool starts_formula(std::string_view text);

}  // namespace gausskit
