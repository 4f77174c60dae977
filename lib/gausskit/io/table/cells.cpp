#include "gausskit/io/table/cells.hpp"

#include <strings.h>

#include <algorithm>
#include <array>
#include <string>

#include "gausskit/base/text.hpp"

namespace gausskit {
namespace {

bool is_padding(char c, char separator) { return c == ' ' || (c == '\t' && separator != '\t'); }

/// `at` is on the opening quote, and ends after the closing one.
std::string_view unquote(char*& at, const char* end) {
  char* const begin = ++at;
  char* written = begin;
  while (at != end) {
    if (*at == '"' && (++at == end || *at != '"')) break;
    *written++ = *at++;
  }
  return {begin, written};
}

}  // namespace

bool split_record(std::span<char> record, char separator, Cells& cells) {
  char* at = record.data();
  char* const end = at + record.size();
  bool well_formed = true;
  while (true) {
    while (at != end && is_padding(*at, separator)) ++at;
    const bool quoted = at != end && *at == '"';
    std::string_view cell = quoted ? unquote(at, end) : std::string_view();
    char* const next = std::find(at, end, separator);
    const std::string_view bare = trim({at, next});
    if (quoted && !bare.empty()) well_formed = false;
    if (!quoted) cell = bare;
    if (cell.starts_with('\'') && starts_formula(cell.substr(1))) cell.remove_prefix(1);
    cells.push_back(cell);
    if (next == end) return well_formed;
    at = next + 1;
  }
}

bool ends_inside_quotes(std::string_view line, std::string_view separators, bool inside) {
  if (line.find('"') == std::string_view::npos) return inside;
  bool may_open = !inside;  // At the start of a cell, or just after a quote that may be half of a pair.
  for (const char c : line) {
    if (inside) {
      inside = c != '"';
      may_open = !inside;
    } else if (c == '"') {
      inside = may_open;
    } else if (separators.find(c) != std::string_view::npos) {
      may_open = true;
    } else if (c != ' ' && c != '\t') {
      may_open = false;
    }
  }
  return inside;
}

bool is_missing(std::string_view cell) {
  cell = trim(cell);
  constexpr std::array<std::string_view, 6> spellings = {"", "NA", "NaN", "N/A", "#N/A", "NULL"};
  return std::ranges::any_of(spellings, [&](std::string_view word) {
    return cell.size() == word.size() && strncasecmp(cell.data(), word.data(), word.size()) == 0;
  });
}

bool could_be_thousands(std::string_view cell) {
  if (cell.starts_with('-') || cell.starts_with('+')) cell.remove_prefix(1);
  const size_t mark = cell.find_first_not_of("0123456789");
  return mark >= 1 && mark <= 3 && cell.size() == mark + 4 && cell[0] != '0' &&
         (cell[mark] == ',' || cell[mark] == '.') &&
         cell.find_first_not_of("0123456789", mark + 1) == std::string_view::npos;
}

std::optional<double> any_number(std::string_view cell) {
  cell = trim(cell);
  const size_t comma = cell.find(',');
  if (comma == std::string_view::npos) return parse_number(cell);
  std::string with_point(cell);
  with_point[comma] = '.';
  return parse_number(with_point);
}

std::optional<double> cell_number(std::string_view cell, const Dialect& dialect) {
  if (!dialect.decimal_comma) {
    if (const auto number = parse_number(cell)) return number;
  }
  cell = trim(cell);
  const bool other_mark = cell.find(dialect.decimal_comma ? '.' : ',') != std::string_view::npos;
  if (other_mark && could_be_thousands(cell)) {
    if (!dialect.mark_is_given) return std::nullopt;
    std::string digits(cell);
    return parse_number(digits.erase(digits.size() - 4, 1));
  }
  if (other_mark && (dialect.mark_is_given || dialect.separator == ',')) return std::nullopt;
  return any_number(cell);
}

bool starts_formula(std::string_view text) {
  return text.size() > 1 && (text[0] == '=' || text[0] == '+' || text[0] == '-' || text[0] == '@');
}

}  // namespace gausskit
