#pragma once

#include "gausskit/regression/inference/inference.hpp"

namespace gausskit {

/// How the noise variance depends on the inputs: exp(level + Σⱼ k(x, centreⱼ) weightⱼ) + even.
struct NoiseShape {
  Kernel kernel;
  Matrix centres;
  Vector weights;
  double level;
  double even = 0;
  /// Whether training rows count by it too, or only new observations.
  bool weighs_rows = true;

  Vector logarithm_at(const Matrix& inputs) const;
  Vector at(const Matrix& inputs) const;
};

}  // namespace gausskit
