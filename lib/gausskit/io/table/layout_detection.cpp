#include "gausskit/io/table/layout_detection.hpp"

#include <algorithm>
#include <map>

#include "gausskit/base/error.hpp"
#include "gausskit/base/limits.hpp"
#include "gausskit/base/text.hpp"

namespace gausskit {
namespace {

/// One record that is not blank, split at a separator.
struct SampleRow {
  Index record;
  /// Without the empty cells at its end.
  Cells cells;
  /// With them.
  Index written;
  Index numbers = 0;
  bool well_formed;
  /// Whether it has a comma and a space, as prose does.
  bool spaced;

  Index width() const { return std::ssize(cells); }
  bool is_marked() const { return cells[0].starts_with('#'); }
  /// `,0,1,2`: the header of a data frame without column names.
  bool is_pandas_default() const {
    for (Index c = 1; c < width(); ++c) {
      if (cells[c] != std::to_string(c - 1)) return false;
    }
    return width() > 2 && cells[0].empty();
  }
  bool only_numbers() const {
    return numbers > 0 && numbers + std::ranges::count_if(cells, is_missing) == width();
  }
};

/// The sample as it reads with one separator.
struct Reading {
  Reading(const Records& sample, char candidate) : separator(candidate), text(sample.text) {
    for (Index i = 0; i < sample.size(); ++i) {
      SampleRow row{i};
      row.well_formed = split_record(std::span(text).subspan(sample.entries[i].begin, sample.entries[i].size),
                                     separator, row.cells);
      row.written = row.width();
      while (!row.cells.empty() && row.cells.back().empty()) row.cells.pop_back();
      row.numbers = std::ranges::count_if(row.cells,
                                          [](std::string_view cell) { return any_number(cell).has_value(); });
      row.spaced = sample[i].find(", ") != std::string_view::npos;
      if (row.width() > 0) rows.push_back(std::move(row));
    }
  }

  /// The commonest width, among the rows that cannot be comments if there are any.
  Index usual(Index (*measure)(const SampleRow&)) const {
    std::map<Index, double> votes;
    for (const SampleRow& row : rows)
      votes[measure(row)] += (row.is_marked() ? 1e-4 : 1) * (row.numbers > 0 ? 1 : 0.01);
    return std::max_element(votes.rbegin(), votes.rend(), [](auto a, auto b) { return a.second < b.second; })
        ->first;
  }

  /// Higher where the rows agree on their width and more of their cells are numbers.
  double plausibility() const {
    if (rows.empty()) return -1;
    const Index width = usual([](const SampleRow& row) { return row.written; });
    if (width == 1 && separator != ',') return -1;
    double score = width > 1 ? 0.01 : 0;
    for (const SampleRow& row : rows) {
      if (row.written == width && row.well_formed)
        score += (width > 1 ? 1 : 0.5) + static_cast<double>(row.numbers) / static_cast<double>(width);
    }
    return score;
  }

  char separator;
  std::vector<char> text;
  std::vector<SampleRow> rows;
};

bool same_kinds(const SampleRow& a, const SampleRow& b) {
  return std::ranges::equal(a.cells, b.cells, [](auto x, auto y) {
    return any_number(x).has_value() == any_number(y).has_value();
  });
}

/// The row of the header, past any titles and comments; nothing if the table has none.
/// `first` becomes the first row of data.
std::optional<Index> find_header(const Reading& reading, Index& first) {
  const auto& rows = reading.rows;
  const Index count = std::ssize(rows);
  const Index width = reading.usual([](const SampleRow& row) { return row.width(); });
  const auto is_title = [&](Index i) {
    // A narrow line, or prose, or one set off by a blank line, above what reads like a header.
    const bool above_header =
        i + 2 < count && rows[i + 1].numbers == 0 && rows[i + 1].width() >= width && rows[i + 2].numbers > 0;
    const bool set_off =
        above_header && ((rows[i + 1].record > rows[i].record + 1 && rows[i].width() <= 2) ||
                         (reading.separator == ',' && rows[i].spaced && !rows[i + 1].spaced &&
                          rows[i].cells[0].find(' ') != std::string_view::npos));
    return (rows[i].width() < width && !rows[i].only_numbers()) || set_off;
  };
  const auto is_comment = [&](Index i) {
    const bool like_data = rows[i].written >= width && rows[i].numbers > 0 &&
                           rows[i].cells[0].find(' ') == std::string_view::npos;
    return rows[i].is_marked() && !like_data;
  };
  Index at = 0;
  while (at < count && (is_comment(at) || is_title(at))) ++at;
  first = at;
  if (at == count) return at - 1;
  const bool is_data = rows[at].only_numbers() || (at > 0 && rows[at].numbers > 0 &&
                                                   (at + 1 == count || same_kinds(rows[at], rows[at + 1])));
  if (!is_data || rows[at].is_pandas_default()) return first++;
  // What was passed over last is NumPy's header, or a header too narrow for its rows.
  if (at > 0 && (!rows[at - 1].is_marked() || rows[at - 1].width() >= width)) return at - 1;
  if (rows[at].only_numbers()) return std::nullopt;
  return first++;
}

Names column_names(const std::string& file, const SampleRow& header, Index line) {
  if (!header.well_formed) throw Error("{}, line {}: text follows a closing quote in the header", file, line);
  Names names;
  std::map<std::string, Index> seen;
  for (std::string_view cell : header.cells) {
    // NumPy writes "# x,y"; a column may be called "#" or "#id" itself.
    if (names.empty() && cell.starts_with("# ")) cell.remove_prefix(2);
    names.emplace_back(trim(cell));
    if (names.back().empty()) continue;
    const auto [earlier, is_new] = seen.emplace(fold_name(cell), std::ssize(names));
    if (!is_new) {
      throw Error("{}, line {}: duplicate column name {} in columns {} and {}; rename one", file, line,
                  quote(cell), earlier->second, names.size());
    }
  }
  return names;
}

bool uses_decimal_commas(const Reading& reading, Index first) {
  Index balance = 0;
  bool points = false;
  bool doubtful_points = false;
  for (const SampleRow& row : std::span(reading.rows).subspan(first)) {
    for (const std::string_view cell : row.cells) {
      if (!any_number(cell)) continue;
      const bool has_point = cell.find('.') != std::string_view::npos;
      (could_be_thousands(cell) ? doubtful_points : points) |= has_point;
      if (!could_be_thousands(cell)) balance += std::ranges::count(cell, ',') - Index{has_point};
    }
  }
  // Semicolons come from places where 1.234 is a thousand and more, so there a point needs evidence.
  return reading.separator != ',' &&
         (balance > 0 || (reading.separator == ';' && doubtful_points && !points));
}

/// A name above numbers with decimal commas, which no separator shows to be one column.
bool is_one_column(const Reading& unsplit) {
  const auto& rows = unsplit.rows;
  const auto has_comma = [](const SampleRow& row) {
    return row.cells[0].find(',') != std::string_view::npos;
  };
  const auto is_number = [](const SampleRow& row) { return row.width() == 1 && row.numbers == 1; };
  return rows.size() > 1 && rows[0].width() == 1 && rows[0].numbers == 0 && !rows[0].is_marked() &&
         !has_comma(rows[0]) && std::ranges::any_of(rows, has_comma) &&
         std::all_of(rows.begin() + 1, rows.end(), is_number);
}

/// R's write.table quotes each row's name and gives it no cell in the header.
bool has_row_names(const Reading& reading, const Records& sample, Index header) {
  const auto named = [&](const SampleRow& row) {
    return row.written == reading.rows[header].written + 1 && sample[row.record].starts_with('"');
  };
  return header + 1 < std::ssize(reading.rows) &&
         std::all_of(reading.rows.begin() + header + 1, reading.rows.end(), named);
}

}  // namespace

DetectedLayout detect_layout(const std::string& file, const Records& sample, DecimalMark mark) {
  Reading reading(sample, ',');
  for (const char separator : {';', '\t'}) {
    if (std::ranges::find(sample.text, separator) == sample.text.end()) continue;
    Reading other(sample, separator);
    if (other.plausibility() >= reading.plausibility()) reading = std::move(other);
  }
  if (Reading unsplit(sample, ';'); is_one_column(unsplit)) reading = std::move(unsplit);
  if (reading.rows.empty())
    throw Error("{}: the table is empty{}", file,
                file == "standard input" ? "; name a file, or pipe one in" : "");
  const Index widest = std::ranges::max(reading.rows, {}, &SampleRow::width).width();
  if (widest > limits::table_columns)
    throw Error("{}: more columns than the limit of {}", file, limits::table_columns);

  Index first = 0;
  const std::optional<Index> header = find_header(reading, first);
  DetectedLayout result{{.file = file, .has_header = header.has_value()}};
  Layout& layout = result.layout;
  if (header) {
    layout.columns =
        column_names(file, reading.rows[*header], sample.entries[reading.rows[*header].record].line);
    if (has_row_names(reading, sample, *header)) layout.columns.insert(layout.columns.begin(), "");
  } else {
    for (Index c = 1; c <= reading.usual([](const SampleRow& row) { return row.width(); }); ++c)
      layout.columns.push_back(fmt::format("c{}", c));
  }
  layout.dialect = {
      reading.separator,
      mark == DecimalMark::Detect ? uses_decimal_commas(reading, first) : mark == DecimalMark::Comma,
      mark != DecimalMark::Detect};
  result.first_row = first < std::ssize(reading.rows) ? reading.rows[first].record : sample.size();
  return result;
}

}  // namespace gausskit
