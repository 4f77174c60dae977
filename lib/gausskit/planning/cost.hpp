#pragma once

#include "gausskit/gaussian/block_tridiagonal.hpp"
#include "gausskit/planning/gp_trajectory.hpp"

namespace gausskit {

/// A sum of squares to second order, by Gauss and Newton. The first state is fixed, and the last unless
/// `free_end`, so block i of the curvature belongs to state i + 1; the gradient has a column for every state.
struct Linearization {
  Linearization(const GpTrajectory& shape, bool free_end)
      : free_states(shape.intervals() - (free_end ? 0 : 1)),
        gradient(shape.states.rows(), shape.states.cols()),
        curvature(free_states, shape.states.rows()) {}

  Index free_states;

  double cost = 0;
  Matrix gradient;
  BlockTridiagonal curvature;
  /// Whether some cost found the trajectory unacceptable, rather than just worth improving.
  bool violated = false;
};

/// One factor of the likelihood. To add a cost, derive from this and list it in router.cpp.
class Cost {
 public:
  virtual ~Cost() = default;
  virtual void add_to(Linearization& sum, const GpTrajectory& trajectory) = 0;
};

}  // namespace gausskit
