#pragma once

#include "gausskit/regression/column.hpp"

namespace gausskit {

/// m(x) = known(x) + basis(x) β, where β is estimated.
class Mean {
 public:
  /// `text` is zero, constant, linear, quadratic, or a function of the columns.
  /// The basis is centred and scaled on the given rows. If `of_logarithm`, m is the mean of the target's
  /// logarithm, while a function is still written in the target's units.
  Mean(const std::string& text, const Columns& columns, const ColumnScales& scales, double target_average,
       bool of_logarithm);
  /// For a prior, which has no rows to estimate from.
  Mean(const std::string& text, const Columns& columns);

  Index basis_size() const { return degree_ < 0 ? 0 : 1 + degree_ * std::ssize(used_); }
  Matrix basis(const MatrixView& inputs) const;
  /// Throws where the function is not finite.
  Vector known(const MatrixView& inputs) const;

  /// The fitted mean as a function of the columns, in the syntax that `text` takes.
  std::string to_string(const Vector& coefficients) const;

 private:
  void translate_function(const Columns& columns);

  std::string text_;
  Names names_;
  /// Of the estimated polynomial; -1 where nothing is estimated.
  Index degree_;
  bool of_logarithm_ = false;
  double level_ = 0;
  /// The columns of the polynomial, or of the function.
  Indices used_;
  Vector centre_, scale_;
  /// `text` with its columns renamed v0, v1, ...
  std::string function_;
};

}  // namespace gausskit
