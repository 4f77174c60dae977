#include "gausskit/io/prediction_table.hpp"

#include "gausskit/base/error.hpp"
#include "gausskit/base/text.hpp"

namespace gausskit {

void PredictionColumns::append(AddedColumns& columns, const Column& target,
                               const Prediction& prediction) const {
  const auto add = [&](const std::string& suffix, Vector values) {
    columns.push_back({target.name + suffix, std::move(values)});
  };
  if (prediction.link == TargetLink::Probit) {
    Prediction opposite = prediction;
    opposite.centre *= -1;
    columns.push_back(
        {target.name + "_class", (prediction.centre.array() > 0).cast<double>(), &target.levels});
    add("_p_" + target.levels[0], opposite.mean());
    add("_p_" + target.levels[1], prediction.mean());
    return;
  }
  add("_mean", prediction.mean());
  if (mean_only) return;
  if (knows_noise) add("_sd", prediction.sd());
  add("_latent_sd", prediction.latent_sd());
  if (!knows_noise) return;
  const Matrix ends = prediction.interval(level);
  add("_lower", ends.col(0));
  add("_upper", ends.col(1));
  if (within) add("_p_within", prediction.probability_within((*within)[0], (*within)[1]));
}

void PredictionColumns::append_slopes(AddedColumns& columns, const Dataset& data, const Indices& along,
                                      const std::vector<Marginals>& slopes) const {
  for (size_t c = 0; c < along.size(); ++c) {
    const std::string name = fmt::format("{}_d_{}", data.target.name, data.columns[along[c]].name);
    columns.push_back({name, slopes[c].mean});
    if (!mean_only) columns.push_back({name + "_sd", slopes[c].variance.cwiseSqrt()});
  }
}

std::string extended_header(const Layout& layout, const Names& added) {
  for (const std::string& name : added) {
    if (layout.find(name))
      throw Error("{}: it has a column {} already, which the result adds; rename or remove it", layout.file,
                  quote(name));
  }
  return CsvText(layout.dialect).texts(layout.columns).texts(added).end_row().take();
}

std::string extended_header(const Layout& layout, const AddedColumns& added) {
  Names names;
  for (const AddedColumn& column : added) {
    if (std::ranges::count(names, column.name) > 0)
      throw Error("the result would have two columns {}; rename a target or input", quote(column.name));
    names.push_back(column.name);
  }
  return extended_header(layout, names);
}

std::string extended_rows(const Table& table, const Indices& rows, const AddedColumns& added) {
  CsvText text(table.layout().dialect);
  Index next = 0;
  for (Index row = 0; row < table.rows(); ++row) {
    text.row(table, row);
    if (next < std::ssize(rows) && rows[next] == row) {
      for (const AddedColumn& column : added) text.value(column.values(next), column.levels);
      ++next;
    } else {
      text.texts(Names(added.size()));
    }
    text.end_row();
  }
  return text.take();
}

}  // namespace gausskit
