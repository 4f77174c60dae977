#pragma once

#include "gausskit/base/types.hpp"

/// How a motion varies along its phase: a smooth Gaussian process of variance 1. It makes sampled
/// trajectories, and narrows the sd round pins and via-points.
namespace gausskit {

/// The process is Σ aⱼ φⱼ(phase) for standard normal aⱼ. Returns φ, or its derivative, one column per phase.
Matrix variation_features(const Vector& phases, bool derivative = false);

/// The process given its values at some of the phases.
struct Bend {
  /// `fixed` indexes the phases. At the phases `level`, the slope stays 0.
  Bend(const Matrix& features, const Indices& fixed, const Vector& level);

  /// The mean at every phase is the fixed values, as a row, times this.
  Matrix gain;
  /// The sd that is left at every phase.
  Vector sd;
};

/// How much of a change at each anchor (rows) applies at each phase (columns). Changes blend from one
/// anchor to the next with no slope or curvature at either, so the path keeps its velocity there. Unlike
/// the process's own mean, that never overshoots between anchors that are close.
Matrix blend_weights(const Vector& anchors, const Vector& phases);

}  // namespace gausskit
