#pragma once

#include <functional>

#include "gausskit/base/random.hpp"
#include "gausskit/planning/cost.hpp"

namespace gausskit {

enum class SolverKind {
  Gpmp2,  ///< Levenberg-Marquardt.
  Gpmp,   ///< Gradient descent, preconditioned with the prior's covariance.
};

/// Finds the most probable trajectory under a Gauss-Markov prior and some costs. Each step takes time
/// linear in the number of states.
class Solver {
 public:
  /// The prior's energy is scaled to be 1 for a straight move of `length` from rest to rest.
  /// With `free_end`, the last position moves too, and some cost must hold it.
  Solver(SolverKind kind, const GpTrajectory& shape, double length, std::vector<Cost*> costs,
         bool free_end = false);

  /// The negative log posterior and its derivatives, but for the prior's curvature.
  void linearize(const GpTrajectory& trajectory, Linearization& sum) const;

  /// Steps until the cost stops falling by the share `tolerance`. True if no cost is violated then.
  /// With `admit`, which may adjust a trajectory, a step counts only if that agrees.
  bool improve(GpTrajectory& trajectory, Index most_steps, double tolerance,
               const std::function<bool(GpTrajectory&)>& admit = {});
  Index steps() const { return steps_; }

  /// Factorises the posterior's precision there. False if that fails.
  bool prepare_draws(const GpTrajectory& centre);
  /// After that: a draw round the centre, with sds `spread` times the posterior's, in linear time.
  GpTrajectory draw(GpTrajectory centre, double spread, Random& random);

 private:
  SolverKind kind_;
  std::vector<Cost*> costs_;
  Matrix step_precision_;
  BlockTridiagonal prior_, system_;
  Linearization current_, trial_;
  GpTrajectory moved_;
  Matrix step_;
  Index steps_ = 0;
};

}  // namespace gausskit
