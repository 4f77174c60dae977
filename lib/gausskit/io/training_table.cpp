#include "gausskit/io/training_table.hpp"

#include <algorithm>
#include <unordered_set>

#include "gausskit/base/error.hpp"
#include "gausskit/base/text.hpp"

namespace gausskit {
namespace {

bool contains(const Indices& columns, Index column) {
  return std::ranges::find(columns, column) != columns.end();
}

/// Text with a different value in nearly every row, or remarks: named so, or on only some rows.
/// Numbers with a unit are neither: they get an error.
bool holds_identifiers(const Table& table, Index column) {
  if (!table.is_text(column) || table.is_decorated_number(column)) return false;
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

Indices default_inputs(const Table& table, const Indices& taken, Names& identifiers, const Monitor& monitor) {
  Indices inputs;
  for (Index column = 0; column < table.width(); ++column) {
    const std::string& name = table.layout().columns[column];
    if (contains(taken, column) || (name.empty() && (column == 0 || is_blank(table, column)))) continue;
    if (name.empty()) {
      monitor.warn(fmt::format("column {} has no name and is left out", column + 1));
    } else if (is_blank(table, column)) {
      monitor.warn(fmt::format("the column {} is empty and is left out", quote(name)));
    } else if (names_an_identifier(name) || holds_identifiers(table, column)) {
      identifiers.push_back(name);
    } else {
      inputs.push_back(column);
    }
  }
  return inputs;
}

void require_numeric(const Table& table, Index column, std::string_view advice) {
  if (table.is_text(column) && !table.is_decorated_number(column)) {
    table.fail(
        0, column,
        fmt::format("{} is text, and only numbers can be fitted; {}", quote(table.cell(0, column)), advice));
  }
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
  if (choice.targets.size() > 1) throw UsageError("-y takes one column; fit each target in a run of its own");
  Indices taken = layout.require(choice.ignored);
  Indices used = layout.require(choice.inputs);
  std::erase_if(used, [&](Index column) { return contains(taken, column); });
  Index target = table.width() - 1;
  while (target > 0 &&
         (contains(taken, target) || is_blank(table, target) || names_an_identifier(layout.columns[target])))
    --target;
  if (table.width() == 1)
    throw Error(
        "{}: there is only one column; separate the inputs and the target with commas, semicolons or tabs",
        layout.file);
  if (!choice.targets.empty()) target = layout.require(choice.targets[0]);
  taken.push_back(target);

  TrainingData result;
  if (choice.inputs.empty()) used = default_inputs(table, taken, result.identifiers, monitor);
  if (used.empty())
    throw Error("{}: no column is left as an input beside the target {}; name inputs with -x", layout.file,
                quote(layout.columns[target]));
  for (const Index column : used) {
    const std::string& name = layout.columns[column];
    if (column == target)
      throw UsageError("{} is both the target and an input; name the target with -y", quote(name));
    if (std::ranges::count(used, column) > 1) throw UsageError("-x names {} twice", quote(name));
    require_numeric(table, column, "leave the column out with --ignore or -x");
    result.data.columns.push_back({name});
  }
  require_numeric(table, target, "name the target with -y");
  used.push_back(target);
  table.reject_totals_row(used);

  const Matrix values = table.numbers(used, true);
  for (Index row = 0; row < table.rows(); ++row) {
    if (!values.row(row).hasNaN()) {
      result.rows.push_back(row);
      result.data.lines.push_back(table.line(row));
    } else if (!choice.skip_missing) {
      reject_missing(table, row, used);
    }
  }
  const Index skipped = table.rows() - std::ssize(result.rows);
  if (result.rows.empty())
    throw Error("{}: every row has a missing value; leave the empty columns out with --ignore", layout.file);
  if (skipped > 0) monitor.warn(fmt::format("left out {} with missing values", counted(skipped, "row")));
  result.data.target = layout.columns[target];
  result.data.inputs = values(result.rows, Eigen::seqN(0, values.cols() - 1));
  result.data.targets = values(result.rows, values.cols() - 1);
  return result;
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
