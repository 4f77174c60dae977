#pragma once

#include "gausskit/regression/kernels/blocks.hpp"

namespace gausskit {

/// Sums over the derivatives ∂K = ∂k(own points, other points), for each kernel parameter, without storing
/// them.
class Contraction {
 public:
  /// `own_vector` has one entry per own point.
  Contraction(const Kernel& kernel, const MatrixView& own, const Vector& own_vector);

  /// Adds Σ weights ∘ ∂K to traces() and ∂K other_vector to products(), and writes ∂Kᵀ own_vector to
  /// `mirrored`.
  void add(const MatrixView& others, const MatrixView& weights, const Vector& other_vector,
           MatrixRef mirrored);

  Vector traces() const;
  auto products() const { return products_.topRows(count_); }

 private:
  Index count_;
  KernelStrip strip_;
  /// Padded with zeros, which keep the spare lanes out of every sum.
  Vector own_vector_, column_;
  Matrix products_;
  std::vector<Pack> traces_;
};

}  // namespace gausskit
