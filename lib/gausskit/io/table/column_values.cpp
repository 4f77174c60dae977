#include "gausskit/io/table/column_values.hpp"

#include <algorithm>
#include <cmath>
#include <unordered_set>

#include "gausskit/base/dates.hpp"
#include "gausskit/base/error.hpp"
#include "gausskit/base/parallel.hpp"
#include "gausskit/base/statistics.hpp"
#include "gausskit/base/text.hpp"

namespace gausskit {
namespace {

/// pandas writes the code 3 as 3.0 once a column has a gap.
std::string_view level_name(std::string_view cell) {
  cell = trim(cell);
  const size_t mark = cell.find_last_not_of('0');
  const bool whole = mark != std::string_view::npos && mark + 1 < cell.size() && mark + 3 >= cell.size() &&
                     (cell[mark] == '.' || cell[mark] == ',') && any_number(cell);
  return whole && mark > 0 ? cell.substr(0, mark) : cell;
}

Cells sampled_cells(const Table& table, Index column) {
  Cells cells;
  for (const Index row : thinned(table.rows(), 200)) {
    if (!is_missing(table.cell(row, column))) cells.push_back(table.cell(row, column));
  }
  return cells;
}

bool mostly_dates(const Cells& cells, const std::string& format) {
  return 2 * std::ranges::count_if(cells, [&](auto cell) { return parse_date(cell, format).has_value(); }) >
         std::ssize(cells);
}

const std::string kCompactDate = "%Y%m%d";

/// Such as 20260331. Only one in 1,200 numbers of eight digits passes.
bool are_compact_dates(const Cells& cells) {
  return !cells.empty() && std::ranges::all_of(cells, [](std::string_view cell) {
    cell = trim(cell);
    return cell.size() == 8 && (cell.starts_with("19") || cell.starts_with("20")) &&
           parse_date(cell, kCompactDate);
  });
}

/// The one common format that every cell fits. Cells that fit none are left for the reader to name.
std::string detect_date_format(const Table& table, Index column) {
  if (!table.is_text(column)) return kCompactDate;
  Names formats = common_date_formats();
  for (Index row = 0; row < table.rows() && formats.size() > 1; ++row) {
    const std::string_view cell = table.cell(row, column);
    Names fitting = formats;
    std::erase_if(fitting, [&](const std::string& format) { return !parse_date(cell, format); });
    if (!fitting.empty()) formats = std::move(fitting);
  }
  for (Index row = 0; row < table.rows() && formats.size() > 1; ++row) {
    const std::string_view cell = table.cell(row, column);
    for (const std::string& rival : formats) {
      const auto first = parse_date(cell, formats[0]);
      const auto second = parse_date(cell, rival);
      if (!first || first == second) continue;
      table.fail(
          row, column,
          fmt::format("{} is ambiguous: by the order of day, month and year it is {} or {}; say which with "
                      "--date-format '{}' or '{}'",
                      quote(cell), format_date(*first), format_date(*second), formats[0], rival));
    }
  }
  return formats[0];
}

/// Measurements among which a word such as "n.d." is the commonest cell are no category.
void reject_many_numbers(const Table& table, Index column) {
  std::unordered_set<std::string_view> numbers;
  std::unordered_set<std::string_view> words;
  std::optional<Index> first_word;
  for (const Index row : thinned(table.rows(), 2000)) {
    const std::string_view cell = table.cell(row, column);
    if (is_missing(cell)) continue;
    (any_number(cell) ? numbers : words).insert(cell);
    if (!first_word && !words.empty()) first_word = row;
  }
  if (!first_word || numbers.size() <= std::max<size_t>(5, 2 * words.size())) return;
  table.fail(
      *first_word, column,
      fmt::format(
          "{} is text among numbers; write NA for a missing value, or name the column in --categorical",
          quote(table.cell(*first_word, column))));
}

double read_date(const Table& table, Index row, Index column, const std::string& format) {
  const std::string_view cell = table.cell(row, column);
  if (const auto days = parse_date_if_clear(cell, format)) return *days;
  if (is_missing(cell)) return NAN;
  const auto fits = [&](const std::string& common) { return parse_date(cell, common).has_value(); };
  if (format.empty() && std::ranges::any_of(common_date_formats(), fits))
    table.fail(
        row, column,
        quote(cell) + " is ambiguous; give the order of day and month, as in --date-format '%d/%m/%Y'");
  table.fail(row, column,
             fmt::format("{} is not a date {}; correct it, or give its form with --date-format", quote(cell),
                         format.empty() ? "such as 2026-03-31 or 2026-03-31T08:15:00+02:00"
                                        : "of the form " + format));
}

}  // namespace

bool holds_dates(const Table& table, Index column, const std::string& date_format) {
  const Cells cells = sampled_cells(table, column);
  if (!table.is_text(column)) {  // Not every count that a format can be stretched over.
    if (date_format.empty()) return are_compact_dates(cells);
    const auto long_enough = [&](std::string_view cell) {
      return cell.size() == cells[0].size() && cell.size() >= 6;
    };
    return std::ranges::all_of(cells, long_enough) && mostly_dates(cells, date_format);
  }
  return mostly_dates(cells, date_format) ||
         std::ranges::any_of(common_date_formats(),
                             [&](const std::string& format) { return mostly_dates(cells, format); });
}

Column describe_column(const Table& table, Index column, bool categorical, const std::string& date_format) {
  Column described{table.layout().columns[column]};
  if (!categorical && holds_dates(table, column, date_format)) {
    described.kind = ColumnKind::Date;
    const Cells cells = sampled_cells(table, column);
    described.date_format =
        !date_format.empty() || mostly_dates(cells, "") ? date_format : detect_date_format(table, column);
  } else if (categorical || (table.is_text(column) && !table.is_decorated_number(column))) {
    described.kind = ColumnKind::Category;
    if (!categorical) reject_many_numbers(table, column);
  }
  return described;
}

void add_levels(Column& described, const Table& table, Index column, const Indices& rows) {
  if (!described.is_category()) return;
  std::unordered_set<std::string> folded;
  for (const std::string& level : described.levels) folded.insert(fold_name(level));
  std::unordered_set<std::string_view> seen;
  for (const Index row : rows) {
    const std::string_view cell = table.cell(row, column);
    if (seen.insert(cell).second && !is_missing(cell) && folded.insert(fold_name(level_name(cell))).second)
      described.levels.emplace_back(level_name(cell));
  }
}

ColumnReader::ColumnReader(Columns columns, std::string advice)
    : columns_(std::move(columns)), advice_(std::move(advice)), codes_(columns_.size()) {
  for (size_t c = 0; c < columns_.size(); ++c) {
    for (Index code = 0; code < std::ssize(columns_[c].levels); ++code)
      codes_[c].emplace(fold_name(columns_[c].levels[code]), code);
  }
}

double ColumnReader::level_code(Index column, std::string_view cell) const {
  if (is_missing(cell)) return NAN;
  const std::string folded = fold_name(level_name(cell));
  if (const auto found = codes_[column].find(folded); found != codes_[column].end())
    return static_cast<double>(found->second);
  // Each unknown level has a code of its own, whatever other rows there are.
  return -1 - static_cast<double>(std::hash<std::string>()(folded) % (std::uint64_t{1} << 36));
}

Matrix ColumnReader::read(const Table& table) const {
  const Indices places = table.layout().require(names_of(columns_));
  Matrix values(table.rows(), std::ssize(columns_));
  parallel_blocks(table.rows(), 4096, [&](Index first, Index count) {
    std::vector<std::unordered_map<std::string_view, double>> met(columns_.size());
    for (Index row = first; row < first + count; ++row) {
      for (Index c = 0; c < values.cols(); ++c) {
        if (columns_[c].kind == ColumnKind::Number) {
          values(row, c) = table.number(row, places[c], true, advice_);
        } else if (columns_[c].kind == ColumnKind::Date) {
          values(row, c) = read_date(table, row, places[c], columns_[c].date_format);
        } else {
          const auto [entry, is_new] = met[c].try_emplace(table.cell(row, places[c]));
          if (is_new) entry->second = level_code(c, entry->first);
          values(row, c) = entry->second;
        }
      }
    }
  });
  return values;
}

}  // namespace gausskit
