#include "gausskit/io/training_table.hpp"

#include <algorithm>
#include <unordered_set>

#include "gausskit/base/dates.hpp"
#include "gausskit/base/error.hpp"
#include "gausskit/base/statistics.hpp"
#include "gausskit/base/text.hpp"
#include "gausskit/io/query_inputs.hpp"

namespace gausskit {
namespace {

bool contains(const Indices& columns, Index column) {
  return std::ranges::find(columns, column) != columns.end();
}

/// Text with a different value in nearly every row, or remarks: named so, or on only some rows.
/// Dates are neither, nor are numbers with a unit, which get an error.
bool holds_identifiers(const Table& table, Index column, const std::string& date_format) {
  if (!table.is_text(column) || table.is_decorated_number(column) || holds_dates(table, column, date_format))
    return false;
  if (find_name({"remark", "remarks", "note", "notes", "comment", "comments"},
                table.layout().columns[column]))
    return true;
  std::unordered_set<std::string_view> values;
  Index filled = 0;
  for (Index row = 0; row < table.rows(); ++row) {
    if (is_missing(table.cell(row, column))) continue;
    ++filled;
    values.insert(table.cell(row, column));
  }
  return 10 * std::ssize(values) >= 9 * filled || 2 * filled <= table.rows();
}

bool is_blank(const Table& table, Index column) {
  for (Index row = 0; row < table.rows(); ++row) {
    if (!table.cell(row, column).empty()) return false;
  }
  return true;
}

Indices default_inputs(const Table& table, const Indices& taken, const ColumnChoice& choice,
                       Names& identifiers, const Monitor& monitor) {
  Indices inputs;
  for (Index column = 0; column < table.width(); ++column) {
    const std::string& name = table.layout().columns[column];
    if (contains(taken, column) || (name.empty() && (column == 0 || is_blank(table, column)))) continue;
    if (name.empty()) {
      monitor.warn(fmt::format("column {} has no name and is left out", column + 1));
    } else if (is_blank(table, column)) {
      monitor.warn(fmt::format("the column {} is empty and is left out", quote(name)));
    } else if (!find_name(choice.categorical, name) &&
               (names_an_identifier(name) || holds_identifiers(table, column, choice.date_format))) {
      identifiers.push_back(name);
    } else {
      inputs.push_back(column);
    }
  }
  return inputs;
}

Index default_target(const Table& table, const Indices& taken) {
  Index target = table.width() - 1;
  while (target > 0 && (contains(taken, target) || is_blank(table, target) ||
                        names_an_identifier(table.layout().columns[target])))
    --target;
  return target;
}

Indices complete_rows(const Table& table, const Indices& used, bool skip_missing, const Monitor& monitor) {
  if (table.rows() == 0) throw Error("{}: the table has a header and no rows", table.layout().file);
  table.reject_totals_row(used);
  Indices rows = first_indices(table.rows());
  if (!skip_missing) return rows;
  const auto skipped = std::erase_if(rows, [&](Index row) {
    return std::ranges::any_of(used, [&](Index column) { return is_missing(table.cell(row, column)); });
  });
  if (rows.empty())
    throw Error("{}: every row has a missing value; leave the empty columns out with --ignore",
                table.layout().file);
  if (skipped > 0)
    monitor.warn(fmt::format("left out {} with missing values", counted(static_cast<Index>(skipped), "row")));
  return rows;
}

void warn_of_mixed_zones(const Table& table, Index column, const Monitor& monitor) {
  bool bare = false;
  bool shifted = false;
  for (const Index row : thinned(table.rows(), 10'000)) {
    const auto zone = zone_of(table.cell(row, column));
    bare = bare || zone == "";
    shifted = shifted || (zone && zone->find_first_of("123456789") != std::string_view::npos);
  }
  if (bare && shifted)
    monitor.warn(fmt::format("some times in {} have a zone, and the others are taken as UTC",
                             quote(table.layout().columns[column])));
}

void require_two_classes(const Table& table, const Column& target) {
  if (target.levels.size() == 2) return;
  throw Error("{}: the target {} has {} ({}), and a classifier takes exactly two classes; {}",
              table.layout().file, quote(target.name), counted(std::ssize(target.levels), "value"),
              list_names(target.levels),
              target.levels.size() > 2 ? "fit one against the rest, or name another target with -y"
                                       : "name another target with -y");
}

/// `columns` are the inputs, then the targets, then the noise column if there is one.
TrainingData read_datasets(const Table& table, Columns columns, Index inputs, const std::string& noise_column,
                           bool skip_missing, const Monitor& monitor) {
  const Indices used = table.layout().require(names_of(columns));
  const Index end = std::ssize(columns) - (noise_column.empty() ? 0 : 1);
  TrainingData result{.rows = complete_rows(table, used, skip_missing, monitor)};
  for (Index c = 0; c < end; ++c) {
    if (columns[c].kind == ColumnKind::Date) warn_of_mixed_zones(table, used[c], monitor);
    const bool fresh = columns[c].levels.empty();
    add_levels(columns[c], table, used[c], result.rows);
    if (c < inputs || !columns[c].is_category()) continue;
    require_two_classes(table, columns[c]);
    if (fresh) std::ranges::sort(columns[c].levels, {}, fold_name);
  }
  const Matrix values =
      ColumnReader(columns, " (for codes see --categorical, and for times --date-format)").read(table);
  Dataset data{.columns = {columns.begin(), columns.begin() + inputs},
               .inputs = values(result.rows, Eigen::seqN(0, inputs)),
               .noise_column = noise_column};
  for (const Index row : result.rows) {
    if (values.row(row).hasNaN()) reject_missing(table, row, used);
    if (!noise_column.empty()) require_sd(table, row, noise_column, values(row, end));
    data.lines.push_back(table.line(row));
  }
  if (!noise_column.empty()) data.noise_sds = values(result.rows, end);
  for (Index c = inputs; c < end; ++c) {
    data.target = columns[c];
    data.targets = values(result.rows, c);
    result.sets.push_back(data);
  }
  return result;
}

}  // namespace

bool names_an_identifier(const std::string& name) {
  const std::string folded = fold_name(name);
  const bool camel_case = name.size() > 2 && (name.ends_with("Id") || name.ends_with("ID")) &&
                          std::islower(name[name.size() - 3] & 0x7F) != 0;
  return folded.empty() || folded == "id" || folded == "#" || folded == "uuid" ||
         folded.starts_with("unnamed: ") || folded.starts_with("id_") || folded.ends_with("_id") ||
         folded.ends_with(" id") || folded.ends_with("-id") || folded.ends_with(".id") || camel_case;
}

TrainingData select_training_data(const Table& table, const ColumnChoice& choice, const Monitor& monitor) {
  const Layout& layout = table.layout();
  if (table.rows() == 0) throw Error("{}: the table has a header and no rows", layout.file);
  if (table.width() == 1)
    throw Error(
        "{}: there is only one column; separate the inputs and the target with commas, semicolons or tabs",
        layout.file);
  const Indices categorical = layout.require(choice.categorical);
  Indices taken = layout.require(choice.ignored);
  Indices inputs = layout.require(choice.inputs);
  std::erase_if(inputs, [&](Index column) { return contains(taken, column); });
  const Indices noise =
      choice.noise_column.empty() ? Indices() : Indices{layout.require(choice.noise_column)};
  taken.insert(taken.end(), noise.begin(), noise.end());
  const Indices targets =
      choice.targets.empty() ? Indices{default_target(table, taken)} : layout.require(choice.targets);
  taken.insert(taken.end(), targets.begin(), targets.end());
  Names identifiers;
  if (choice.inputs.empty()) inputs = default_inputs(table, taken, choice, identifiers, monitor);
  if (inputs.empty())
    throw Error("{}: no column is left as an input beside the target {}; name inputs with -x", layout.file,
                quote(layout.columns[targets[0]]));

  Columns columns;
  for (const Index column : inputs) {
    const std::string name = quote(layout.columns[column]);
    if (contains(targets, column))
      throw UsageError("{} is both the target and an input; name the target with -y", name);
    if (std::ranges::count(inputs, column) > 1) throw UsageError("-x names {} twice", name);
    columns.push_back(describe_column(table, column, contains(categorical, column), choice.date_format));
  }
  for (const Index column : targets) {
    const std::string name = quote(layout.columns[column]);
    if (std::ranges::count(targets, column) > 1) throw UsageError("-y names {} twice", name);
    if (contains(noise, column)) throw UsageError("{} is both the target and its noise sd", name);
    columns.push_back(
        describe_column(table, column, choice.classes || contains(categorical, column), choice.date_format));
    if (columns.back().kind == ColumnKind::Date)
      throw Error("{}: the target {} holds dates; name another with -y", layout.file, name);
  }
  const std::string noise_name = noise.empty() ? "" : layout.columns[noise[0]];
  if (!noise.empty()) columns.push_back({noise_name});
  TrainingData result =
      read_datasets(table, columns, std::ssize(inputs), noise_name, choice.skip_missing, monitor);
  result.identifiers = identifiers;
  return result;
}

TrainingData select_further_data(const Table& table, const std::vector<Model>& models,
                                 const ColumnChoice& choice, const Monitor& monitor) {
  const Dataset& known = models[0].data;
  Columns targets;
  for (const Model& model : models) targets.push_back(model.data.target);
  const auto require_same = [](std::string_view option, const Names& named, const Names& fitted) {
    const auto is_fitted = [&](const std::string& name) { return find_name(fitted, name).has_value(); };
    if (!named.empty() && (named.size() != fitted.size() || !std::ranges::all_of(named, is_fitted)))
      throw UsageError("--update keeps the model's columns, and its {} is {}", option, list_names(fitted));
  };
  require_same("-x", choice.inputs, names_of(known.columns));
  require_same("-y", choice.targets, names_of(targets));
  Columns columns = with_date_format(known.columns, choice.date_format);
  columns.insert(columns.end(), targets.begin(), targets.end());
  if (!known.noise_column.empty()) columns.push_back({known.noise_column});
  return read_datasets(table, columns, known.inputs.cols(), known.noise_column, choice.skip_missing, monitor);
}

Vector fold_values(const Table& table, const std::string& name, const Indices& rows, bool groups,
                   const std::string& date_format) {
  const Index place = table.layout().require(name);
  Column column = describe_column(table, place, groups, date_format);
  if (!groups && column.is_category())
    throw Error("--cv-forward needs numbers or dates, and {} is text", quote(name));
  add_levels(column, table, place, rows);
  for (const Index row : rows) {
    if (is_missing(table.cell(row, place)))
      table.fail(row, place, "the value is missing, so the row has no fold; fill it in");
  }
  return ColumnReader({column}).read(table)(rows, 0);
}

void require_sd(const Table& table, Index row, const std::string& column, double value) {
  if (value < 0)
    table.fail(row, table.layout().require(column), fmt::format("{} is negative, which no sd is", value));
}

void reject_missing(const Table& table, Index row, const Indices& columns) {
  for (const Index column : columns) {
    const std::string_view cell = table.cell(row, column);
    if (!is_missing(cell)) continue;
    table.fail(row, column,
               fmt::format("{}; fill it in, or pass over such rows with --missing skip",
                           cell.empty() ? "the cell is empty" : quote(cell) + " is a missing value"));
  }
}

}  // namespace gausskit
