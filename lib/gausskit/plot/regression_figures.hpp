#pragma once

#include "gausskit/plot/figure.hpp"
#include "gausskit/regression/predictor.hpp"

namespace gausskit {

/// Rows with their predicted means and, where they are known, their actual values (else NaN).
struct PredictedRows {
  Matrix inputs;
  Vector predicted, actual;
};

/// The model over the region of `rows`. If one input varies there: the mean and its band. If two do:
/// maps of the mean and sd. Otherwise: actual against predicted, under `comparison`, and one slice per input.
Figure model_figure(const Model& model, const PredictedRows& rows, const std::string& comparison,
                    double level);

/// Draws of a function, one per column of `draws`.
Figure sample_figure(const Columns& columns, const Matrix& inputs, const Matrix& draws,
                     const std::string& target);

/// Points, one per row, as a histogram or as scatters of each pair of variables.
Figure scatter_figure(const Names& names, const Matrix& points);

}  // namespace gausskit
