#include "gausskit/io/prediction_table.hpp"

#include "gausskit/base/error.hpp"
#include "gausskit/base/text.hpp"
#include "gausskit/io/training_table.hpp"

namespace gausskit {

Names PredictionColumns::names(const std::string& target) const {
  if (mean_only) return {target + "_mean"};
  Names all = {target + "_mean", target + "_sd", target + "_latent_sd", target + "_lower", target + "_upper"};
  if (within) all.push_back(target + "_p_within");
  return all;
}

Matrix PredictionColumns::values(const Prediction& prediction) const {
  if (mean_only) return prediction.mean;
  Matrix all(prediction.mean.size(), within ? 6 : 5);
  all.leftCols(5) << prediction.mean, prediction.sd, prediction.latent_sd, prediction.interval(level);
  if (within) all.col(5) = prediction.probability_within((*within)[0], (*within)[1]);
  return all;
}

std::string extended_header(const Layout& layout, const Names& added) {
  for (const std::string& name : added) {
    if (layout.find(name))
      throw Error("{}: it has a column {} already, which the result adds; rename or remove it", layout.file,
                  quote(name));
  }
  return CsvText(layout.dialect).texts(layout.columns).texts(added).end_row().take();
}

std::string extended_rows(const Table& table, const Indices& rows, const MatrixView& values) {
  CsvText text(table.layout().dialect);
  Index next = 0;
  for (Index row = 0; row < table.rows(); ++row) {
    text.row(table, row);
    if (next < std::ssize(rows) && rows[next] == row) {
      text.numbers(values.row(next++));
    } else {
      text.texts(Names(values.cols()));
    }
    text.end_row();
  }
  return text.take();
}

QueryInputs::QueryInputs(const Table& table, const Columns& columns, bool skip_missing) {
  const Indices used = table.layout().require(names_of(columns));
  inputs = table.numbers(used, true);
  for (Index row = 0; row < table.rows(); ++row) {
    if (!inputs.row(row).hasNaN()) {
      rows.push_back(row);
    } else if (!skip_missing) {
      reject_missing(table, row, used);
    }
  }
  if (std::ssize(rows) < table.rows()) inputs = inputs(rows, Eigen::all).eval();
}

void RangeWatch::add(const Matrix& inputs) {
  for (Index c = 0; c < inputs.cols(); ++c) {
    const double margin = 0.25 * (scales_.high(c) - scales_.low(c));
    counts_[c] +=
        (inputs.col(c).array() < scales_.low(c) - margin || inputs.col(c).array() > scales_.high(c) + margin)
            .count();
  }
}

void RangeWatch::report(const Monitor& monitor) const {
  for (Index c = 0; c < std::ssize(counts_); ++c) {
    if (counts_[c] == 0) continue;
    const std::string rows = counted(counts_[c], "row");
    const std::string name = quote(columns_[c].name);
    monitor.warn(
        scales_.is_constant(c)
            ? fmt::format(
                  "{} was always {} in training and differs in {}; the data say nothing of its effect", name,
                  scales_.low(c), rows)
            : fmt::format("{} is far outside its training range, {} to {}, in {}", name, scales_.low(c),
                          scales_.high(c), rows));
  }
}

}  // namespace gausskit
