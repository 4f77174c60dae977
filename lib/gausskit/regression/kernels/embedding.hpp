#pragma once

#include "gausskit/regression/kernels/kernel.hpp"

namespace gausskit {

/// Coordinates in which points are near if the kernel says that their values are alike: each column
/// over its length, and circles for periods and levels. Terms count by their amplitudes.
class Embedding {
 public:
  Embedding(const Kernel& kernel, Index columns);

  Matrix of(const MatrixView& inputs) const;
  /// Whether the two would choose much the same neighbours, for inputs of these sds.
  bool resembles(const Embedding& other, const Vector& sds) const;

 private:
  struct Circle {
    Index column;
    double period, radius;
  };
  void add(const Kernel& kernel, const KernelNode& node, double amplitude);

  /// Squared, until the constructor ends.
  Vector weights_;
  std::vector<Circle> circles_;
};

}  // namespace gausskit
