#pragma once

#include "gausskit/base/monitor.hpp"
#include "gausskit/io/table/table.hpp"
#include "gausskit/regression/model.hpp"

namespace gausskit {

/// Which columns to learn from. Each list may be empty.
struct ColumnChoice {
  Names targets, inputs, ignored, categorical;
  std::string noise_column, date_format;
  /// Whether targets are classes even if they are numbers.
  bool classes = false;
  bool skip_missing = false;
};

struct TrainingData {
  /// One per target, with the same rows and inputs.
  std::vector<Dataset> sets;
  /// The row of the table that each row came from.
  Indices rows;
  /// Columns that were not taken as inputs by default.
  Names identifiers;
};

TrainingData select_training_data(const Table& table, const ColumnChoice& choice, const Monitor& monitor);

/// The columns that these models were fitted to. Inputs gain the levels that are new.
TrainingData select_further_data(const Table& table, const std::vector<Model>& models,
                                 const ColumnChoice& choice, const Monitor& monitor);

/// Any column in these rows, for making folds: as groups, or else as numbers or dates.
Vector fold_values(const Table& table, const std::string& name, const Indices& rows, bool groups,
                   const std::string& date_format);

/// Throws if one of the cells is missing, and points to --missing.
void reject_missing(const Table& table, Index row, const Indices& columns);
/// Throws unless the value of this row is an sd.
void require_sd(const Table& table, Index row, const std::string& column, double value);

/// Whether the name says that the column only labels its rows: `id`, `stop_id`, an unnamed index.
bool names_an_identifier(const std::string& name);

}  // namespace gausskit
