#include "gausskit/io/query_inputs.hpp"

#include "gausskit/base/error.hpp"
#include "gausskit/base/text.hpp"
#include "gausskit/io/training_table.hpp"

namespace gausskit {
namespace {

Columns query_columns(const Dataset& training, const Layout& layout, const std::string& date_format) {
  Columns columns = with_date_format(training.columns, date_format);
  if (layout.find(training.noise_column)) columns.push_back({training.noise_column});
  return columns;
}

}  // namespace

std::string grid_date_format(const Columns& columns, const std::string& date_format) {
  const auto dated = std::ranges::find(columns, ColumnKind::Date, &Column::kind);
  return date_format.empty() && dated != columns.end() ? dated->date_format : date_format;
}

Columns with_date_format(Columns columns, const std::string& date_format) {
  for (Column& column : columns) {
    if (column.kind == ColumnKind::Date && !date_format.empty()) column.date_format = date_format;
  }
  return columns;
}

QueryReader::QueryReader(const Dataset& training, const Layout& layout, const std::string& date_format)
    : inputs_(training.inputs.cols()),
      knows_noise_(training.noise_column.empty() || layout.find(training.noise_column)),
      reader_(query_columns(training, layout, date_format)) {}

QueryInputs QueryReader::read(const Table& table, bool skip_missing) const {
  const Columns& columns = reader_.columns();
  const Indices used = table.layout().require(names_of(columns));
  const Matrix values = reader_.read(table);
  const bool has_noise = values.cols() > inputs_;
  QueryInputs query{.new_levels = Names(inputs_)};
  for (Index row = 0; row < table.rows(); ++row) {
    if (values.row(row).hasNaN()) {
      if (!skip_missing) reject_missing(table, row, used);
      continue;
    }
    query.rows.push_back(row);
    if (has_noise) require_sd(table, row, columns.back().name, values(row, inputs_));
    for (Index c = 0; c < inputs_; ++c) {
      if (columns[c].is_category() && values(row, c) < 0 && query.new_levels[c].empty())
        query.new_levels[c] = table.cell(row, used[c]);
    }
  }
  query.inputs = values(query.rows, Eigen::seqN(0, inputs_));
  if (has_noise) query.noise_sds = values(query.rows, inputs_);
  return query;
}

void RangeWatch::add(const QueryInputs& query) {
  for (Index c = 0; c < query.inputs.cols(); ++c) {
    const auto values = query.inputs.col(c).array();
    const double margin = columns_[c].is_category() ? 0 : 0.25 * (scales_.high(c) - scales_.low(c));
    counts_[c] += (values < scales_.low(c) - margin || values > scales_.high(c) + margin).count();
    if (new_levels_[c].empty()) new_levels_[c] = query.new_levels[c];
  }
}

void RangeWatch::report(const Monitor& monitor) const {
  for (Index c = 0; c < std::ssize(counts_); ++c) {
    if (counts_[c] == 0) continue;
    const Column& column = columns_[c];
    const std::string rows = counted(counts_[c], "row");
    const std::string name = quote(column.name);
    const std::string low = column.show(scales_.low(c));
    if (scales_.is_constant(c)) {
      monitor.warn(
          fmt::format("{} was always {} in training and differs in {}; the data say nothing of its effect",
                      name, low, rows));
    } else if (column.is_category()) {
      monitor.warn(fmt::format(
          "{} has a level not seen in training in {}, so the prediction is wider there; the first is {}: {}",
          name, rows, quote(new_levels_[c]), suggest_name(column.levels, new_levels_[c])));
    } else {
      monitor.warn(fmt::format("{} is far outside its training range, {} to {}, in {}", name, low,
                               column.show(scales_.high(c)), rows));
    }
  }
}

}  // namespace gausskit
