#pragma once

#include "gausskit/regression/inference/method.hpp"
#include "gausskit/regression/mean.hpp"

namespace gausskit {

/// Training rows, in the user's units.
struct Dataset {
  Columns columns;
  Matrix inputs;
  std::string target;
  Vector targets;
  /// Where each row stood in its file, for messages.
  Indices lines;

  Index size() const { return targets.size(); }
  Dataset subset(const Indices& rows) const;
};

/// A fitted Gaussian process for one target.
struct Model {
  Dataset data;
  /// As Mean takes it.
  std::string mean;
  std::shared_ptr<const Method> method;
  Hyperparameters hyperparameters;
  /// Whether rows that are copies of others are left out; see original_rows().
  bool skips_copies = false;
  Solution solution;
};

Mean mean_of(const Model& model);

/// The rows that a model conditions on, as the inference sees them.
struct Conditioning {
  explicit Conditioning(const Model& model);

  Mean mean;
  /// Into the model's data.
  Indices rows;
  Observations observations;
};

}  // namespace gausskit
