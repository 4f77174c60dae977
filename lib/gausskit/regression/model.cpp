#include "gausskit/regression/model.hpp"

#include "gausskit/regression/copies.hpp"

namespace gausskit {

Dataset Dataset::subset(const Indices& rows) const {
  Dataset part{columns, inputs(rows, Eigen::all), target, targets(rows), {}};
  for (const Index row : rows) part.lines.push_back(lines[row]);
  return part;
}

Mean mean_of(const Model& model) {
  const Vector& targets = model.data.targets;
  // Centred on the first row, the average of equal targets is exactly their value.
  return {model.mean, model.data.columns, ColumnScales(model.data.inputs),
          targets(0) + (targets.array() - targets(0)).mean()};
}

Conditioning::Conditioning(const Model& model)
    : mean(mean_of(model)),
      rows(model.skips_copies ? distinct_rows(original_rows(model.data)) : first_indices(model.data.size())) {
  observations.inputs = model.data.inputs(rows, Eigen::all);
  observations.basis = mean.basis(observations.inputs);
  observations.targets = model.data.targets(rows) - mean.known(observations.inputs);
  observations.noise_shape = Vector::Ones(std::ssize(rows));
}

}  // namespace gausskit
