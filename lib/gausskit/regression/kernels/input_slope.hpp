#pragma once

#include "gausskit/regression/kernels/kernel.hpp"

namespace gausskit {

/// The covariances of ∂f/∂x, along one input. Terms without a derivative count as constant along it.
/// They follow from the derivatives by the parameters: a term depends on d = x - x′ only through
/// d / length, d / period and d / decay, so ∂k/∂x = -Σ (∂k/∂ log each) / d. One per thread.
class InputSlope {
 public:
  InputSlope(const Kernel& kernel, Index column, Index columns);

  /// Cov(∂f/∂x at left, f at right).
  void covariances(std::span<const PackPair> pairs, Pack* values);
  /// Var(∂f/∂x).
  Pack variance(const Pack* point);

 private:
  const Kernel& kernel_;
  Index column_;
  /// Of the parameters that scale d, and of the sd and offset of each linear term.
  Indices scales_;
  std::vector<std::pair<Index, Index>> lines_;
  std::vector<Pack> derivatives_, moved_;
};

/// Whether a kernel has summands that vary along an input with a derivative, and without one.
struct Texture {
  bool smooth = false, rough = false;
};

Texture texture_along(const KernelNode& node, Index column);

/// The shortest distance along `column` over which the kernel changes; infinite if there is none.
double shortest_scale(const Kernel& kernel, Index column);

}  // namespace gausskit
