#pragma once

#include "gausskit/regression/inference/method.hpp"
#include "gausskit/regression/mean.hpp"
#include "gausskit/regression/noise_shape.hpp"
#include "gausskit/regression/prediction.hpp"

namespace gausskit {

/// Training rows, in the user's units.
struct Dataset {
  Columns columns;
  Matrix inputs;
  Column target;
  Vector targets;
  /// Where each row stood in its file, for messages; 0 for the rows of a saved model.
  Indices lines;
  /// Both empty unless each row's noise is known.
  std::string noise_column;
  Vector noise_sds;

  Index size() const { return targets.size(); }
  Dataset subset(const Indices& rows) const;
  /// `more` has the same columns, though perhaps further levels.
  Dataset followed_by(const Dataset& more) const;
};

/// A fitted Gaussian process for one target.
struct Model {
  Dataset data;
  /// As Mean takes it.
  std::string mean;
  TargetLink link = TargetLink::Identity;
  std::shared_ptr<const Method> method;
  /// Whether the user named the method, so that it stays as rows are added.
  bool method_is_fixed = false;
  /// On the link's scale. With known noise or classes, noise_sd is 1.
  Hyperparameters hyperparameters;
  /// Where the noise depends on the inputs.
  std::optional<NoiseShape> noise_shape;
  /// Whether rows that are copies of others are left out; see original_rows().
  bool skips_copies = false;
  Solution solution;

  /// The noise variance of rows, in units of noise_sd². `values` is about what they measure, and `known_sds`
  /// is empty if they lack the model's noise column.
  Vector noise_shape_at(const Matrix& inputs, const Vector& values, const Vector& known_sds) const;
};

/// The rows that a model conditions on, as the inference sees them.
struct Conditioning {
  explicit Conditioning(const Model& model);

  Mean mean;
  /// Into the model's data.
  Indices rows;
  Observations observations;
};

Mean mean_of(const Model& model);

}  // namespace gausskit
