#include "gausskit/regression/model.hpp"

#include "gausskit/regression/copies.hpp"
#include "gausskit/regression/inference/classification.hpp"

namespace gausskit {
namespace {

Vector linked_targets(const Model& model) {
  const Vector& targets = model.data.targets;
  if (model.link == TargetLink::Probit) return kClassTarget * (2 * targets.array() - 1);
  return model.link == TargetLink::Log ? Vector(targets.array().log()) : targets;
}

Matrix stacked(const MatrixView& top, const MatrixView& bottom) {
  Matrix both(top.rows() + bottom.rows(), top.cols());
  both.topRows(top.rows()) = top;
  both.bottomRows(bottom.rows()) = bottom;
  return both;
}

}  // namespace

Dataset Dataset::subset(const Indices& rows) const {
  Dataset part{columns, inputs(rows, Eigen::all), target, targets(rows), {}, noise_column};
  for (const Index row : rows) part.lines.push_back(lines[row]);
  if (!noise_column.empty()) part.noise_sds = noise_sds(rows);
  return part;
}

Dataset Dataset::followed_by(const Dataset& more) const {
  Dataset all{more.columns, stacked(inputs, more.inputs),      target, stacked(targets, more.targets), lines,
              noise_column, stacked(noise_sds, more.noise_sds)};
  all.lines.insert(all.lines.end(), more.lines.begin(), more.lines.end());
  return all;
}

Vector Model::noise_shape_at(const Matrix& inputs, const Vector& values, const Vector& known_sds) const {
  if (noise_shape) return noise_shape->at(inputs);
  if (data.noise_column.empty()) return Vector::Ones(inputs.rows());
  if (known_sds.size() == 0) return Vector::Zero(inputs.rows());
  if (link == TargetLink::Log) return known_sds.cwiseQuotient(values).array().square().log1p();
  return known_sds.cwiseAbs2();
}

Mean mean_of(const Model& model) {
  const Vector targets = linked_targets(model);
  // Centred on the first row, the average of equal targets is exactly their value.
  const double average =
      model.link == TargetLink::Probit ? 0 : targets(0) + (targets.array() - targets(0)).mean();
  return {model.mean, model.data.columns, ColumnScales(model.data.inputs), average,
          model.link == TargetLink::Log};
}

Conditioning::Conditioning(const Model& model)
    : mean(mean_of(model)),
      rows(model.skips_copies ? distinct_rows(original_rows(model.data)) : first_indices(model.data.size())) {
  const Dataset& data = model.data;
  observations.inputs = data.inputs(rows, Eigen::all);
  observations.basis = mean.basis(observations.inputs);
  observations.targets = linked_targets(model)(rows) - mean.known(observations.inputs);
  observations.noise_shape = model.noise_shape_at(
      observations.inputs, data.targets(rows), data.noise_column.empty() ? Vector() : data.noise_sds(rows));
  if (model.noise_shape && !model.noise_shape->weighs_rows) observations.noise_shape.setOnes();
  if (model.solution.sites.size() > 0)
    observations = with_sites(std::move(observations), model.solution.sites);
}

}  // namespace gausskit
