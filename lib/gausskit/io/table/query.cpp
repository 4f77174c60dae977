#include "gausskit/io/table/query.hpp"

#include <cmath>

#include "gausskit/base/dates.hpp"
#include "gausskit/base/error.hpp"
#include "gausskit/base/limits.hpp"
#include "gausskit/base/text.hpp"
#include "gausskit/io/table/writer.hpp"

namespace gausskit {

GridAxis::GridAxis(const std::string& text, const std::string& date_format) {
  const size_t equals = text.rfind('=');
  const std::string values = equals == std::string::npos ? "" : text.substr(equals + 1);
  name_ = trim(std::string_view(text).substr(0, equals));
  if (name_.size() > 2 && name_.starts_with('"') && name_.ends_with('"'))
    name_ = name_.substr(1, name_.size() - 2);
  const auto wrong = [&] {
    return UsageError("--grid {}: write NAME=FIRST:LAST:COUNT or NAME=VALUE,VALUE, as in x=0:10:101",
                      quote(text));
  };
  if (name_.empty() || values.empty() || !is_utf8(text)) throw wrong();
  const size_t colon = values.rfind(':');
  if (colon == std::string::npos || !read_ends(std::string_view(values).substr(0, colon), date_format)) {
    listed_ = split(values, ',');
    count_ = std::ssize(listed_);
    for (const std::string& value : listed_) {
      const bool like_a_range =
          value.find(':') != std::string::npos && value.find_first_of("0123456789+-.") == 0;
      if (like_a_range && !parse_date_if_clear(value, date_format)) throw wrong();
    }
    return;
  }
  const double count = parse_number(trim(std::string_view(values).substr(colon + 1))).value_or(0);
  if (count < 1 || count != std::floor(count) || count > limits::grid_points) {
    throw UsageError("--grid {}: the third number is how many values, from 1 to {}, not a step", quote(text),
                     limits::grid_points);
  }
  count_ = static_cast<Index>(count);
}

bool GridAxis::read_ends(std::string_view ends, const std::string& date_format) {
  // Timestamps have colons of their own, so try each.
  for (size_t colon = ends.find(':'); colon != std::string_view::npos; colon = ends.find(':', colon + 1)) {
    for (const bool dates : {true, false}) {
      const auto read = [&](std::string_view text) {
        const auto number = parse_number(trim(text));
        return !dates                            ? number
               : number && trim(text).size() < 6 ? std::nullopt
                                                 : parse_date_if_clear(text, date_format);
      };
      const auto first = read(ends.substr(0, colon));
      const auto last = read(ends.substr(colon + 1));
      if (!first || !last) continue;
      std::tie(first_, last_, dates_) = std::tie(*first, *last, dates);
      zoned_ = !zone_of(ends.substr(0, colon)).value_or("").empty();
      return true;
    }
  }
  return false;
}

std::string GridAxis::cell(Index i, const Dialect& dialect) const {
  if (dates_) {
    const double step = (last_ - first_) / static_cast<double>(std::max<Index>(count_ - 1, 1));
    const bool with_time = zoned_ || step != std::round(step);
    return format_date(first_ + step * static_cast<double>(i), with_time) + (zoned_ ? "Z" : "");
  }
  std::optional<double> value = first_;
  if (!listed_.empty()) {
    value = parse_number(listed_[i]);
    if (!value || !dialect.decimal_comma) return listed_[i];
  } else if (i > 0 && i == count_ - 1) {
    value = last_;
  } else if (i > 0) {
    // Rounded to the 15 digits that the ends have, so that 0:1:11 gives 0.3 and not 0.30000000000000004.
    const double exact = std::lerp(first_, last_, static_cast<double>(i) / static_cast<double>(count_ - 1));
    const double largest = std::max({std::abs(first_), std::abs(last_), 1e-280});
    const int decimals = std::max(0, 14 - static_cast<int>(std::floor(std::log10(largest))));
    value = parse_number(fmt::format("{:.{}f}", exact, decimals));
  }
  return CsvText({';', dialect.decimal_comma}).number(*value).take();
}

Query::Query(const std::optional<std::string>& path, const Names& grids, DecimalMark mark,
             const std::string& date_format) {
  for (const std::string& grid : grids) axes_.emplace_back(grid, date_format);
  Layout layout{.file = "--grid"};
  if (path) layout = *reader_.emplace(*path, mark).layout();
  for (const GridAxis& axis : axes_) {
    if (layout.find(axis.name())) {
      throw UsageError("--grid {}: {} has that column already; give it in one place", axis.name(),
                       layout.file);
    }
    layout.columns.push_back(axis.name());
    if (static_cast<double>(lattice_size_) * static_cast<double>(axis.size()) > limits::grid_points) {
      throw UsageError("--grid: more points than the limit of {}", limits::grid_points);
    }
    lattice_size_ *= axis.size();
  }
  layout_ = std::make_shared<Layout>(std::move(layout));
  if (reader_) next_point_ = lattice_size_;
}

void Query::require(const Names& names) const {
  Names absent = names;
  std::erase_if(absent, [&](const std::string& name) { return layout_->find(name).has_value(); });
  if (!reader_ && !absent.empty())
    throw UsageError("the model also needs {}; add --grid {}=VALUE{}", list_names(absent), absent[0],
                     absent.size() > 1 ? " and so on, or name a query" : "");
  layout_->require(names);
}

bool Query::next_table_row() {
  while (reader_) {
    Records record = reader_->read(1);
    if (record.size() == 0) break;
    row_.emplace(reader_->layout(), std::move(record));
    if (row_->rows() == 0) continue;
    next_point_ = 0;
    return true;
  }
  return false;
}

Records Query::read(Index most) {
  if (axes_.empty()) return reader_->read(most);
  Records records;
  CsvText text(layout_->dialect);
  while (records.size() < most && (next_point_ < lattice_size_ || next_table_row())) {
    if (row_) text.row(*row_, 0);
    Index stride = lattice_size_;
    for (const GridAxis& axis : axes_) {
      stride /= axis.size();
      text.text(axis.cell(next_point_ / stride % axis.size(), layout_->dialect));
    }
    ++next_point_;
    records.add(text.take(), row_ ? row_->line(0) : next_point_);
  }
  return records;
}

Table Query::read_all(Index most, std::string_view why) {
  const auto too_many = [&] { return Error("{}: {} takes at most {} rows", layout_->file, why, most); };
  if (lattice_size_ > most) throw too_many();
  Table table(layout_, read(most));
  if (Table(layout_, read(1000)).rows() > 0) throw too_many();
  return table;
}

}  // namespace gausskit
