#pragma once

#include "gausskit/base/monitor.hpp"
#include "gausskit/io/table/table.hpp"
#include "gausskit/regression/model.hpp"

namespace gausskit {

/// Which columns to learn from. Each list may be empty.
struct ColumnChoice {
  Names targets, inputs, ignored;
  bool skip_missing = false;
};

struct TrainingData {
  Dataset data;
  /// The row of the table that each row came from.
  Indices rows;
  /// Columns that were not taken as inputs by default.
  Names identifiers;
};

TrainingData select_training_data(const Table& table, const ColumnChoice& choice, const Monitor& monitor);

/// Throws if one of the cells is missing, and points to --missing.
void reject_missing(const Table& table, Index row, const Indices& columns);

/// Whether the name says that the column only labels its rows: `id`, `stop_id`, an unnamed index.
bool names_an_identifier(const std::string& name);

}  // namespace gausskit
