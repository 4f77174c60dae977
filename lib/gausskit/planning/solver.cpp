#include "gausskit/planning/solver.hpp"

#include <array>

namespace gausskit {
namespace {

Matrix scaled_step_precision(const GpTrajectory& shape, double length) {
  static const std::array<Matrix, 2> unit = {GaussMarkov(2).step_precision(1),
                                             GaussMarkov(3).step_precision(1)};
  const Matrix& precision = unit[shape.order - 2];
  // A straight move from rest to rest over n intervals has energy precision(0, 0) length² / (2 n^(2 order -
  // 1)).
  return precision *
         (2 * std::pow(shape.intervals(), 2 * shape.order - 1) / (precision(0, 0) * length * length));
}

}  // namespace

Solver::Solver(SolverKind kind, const GpTrajectory& shape, double length, std::vector<Cost*> costs,
               bool free_end)
    : kind_(kind),
      costs_(std::move(costs)),
      step_precision_(scaled_step_precision(shape, length)),
      prior_(shape.intervals() - (free_end ? 0 : 1), shape.states.rows()),
      system_(prior_),
      current_(shape, free_end),
      trial_(current_),
      moved_(shape) {
  const Index d = shape.joints();
  const Index m = shape.order;
  for (Index i = 0; i < current_.free_states; ++i) {
    const bool last = i + 1 == shape.intervals();
    for (Index a = 0; a < m; ++a) {
      for (Index b = 0; b < m; ++b) {
        // A free end still stands at rest.
        const double onward = !last             ? step_precision_(a, b)
                              : a == b && a > 0 ? 1e12 * step_precision_(a, b)
                                                : 0;
        prior_.diagonal(i)
            .block(a * d, b * d, d, d)
            .diagonal()
            .setConstant(onward + step_precision_(m + a, m + b));
        if (i + 1 < current_.free_states)
          prior_.below(i).block(a * d, b * d, d, d).diagonal().setConstant(step_precision_(m + a, b));
      }
    }
  }
  if (kind == SolverKind::Gpmp) (system_ = prior_).factorize();
}

void Solver::linearize(const GpTrajectory& trajectory, Linearization& sum) const {
  const Index d = trajectory.joints();
  const Index width = 2 * trajectory.order;
  sum.cost = 0;
  sum.violated = false;
  sum.gradient.setZero();
  sum.curvature.set_zero();
  for (Index i = 0; i < trajectory.intervals(); ++i) {
    const double* states = &trajectory.states(0, i);
    double* gradient = &sum.gradient(0, i);
    for (Index a = 0; a < width; ++a) {
      for (Index j = 0; j < d; ++j) {
        double force = 0;
        for (Index b = 0; b < width; ++b) force += step_precision_(b, a) * states[b * d + j];
        gradient[a * d + j] += force;
        sum.cost += 0.5 * force * states[a * d + j];
      }
    }
  }
  for (Cost* cost : costs_) cost->add_to(sum, trajectory);
}

bool Solver::improve(GpTrajectory& trajectory, Index most_steps, double tolerance,
                     const std::function<bool(GpTrajectory&)>& admit) {
  // Both solvers damp with the prior's precision, which keeps every step as smooth as the prior.
  // The gradient step is the limit of that in which the costs' curvature is left out.
  const bool descends = kind_ == SolverKind::Gpmp;
  if (descends) {
    most_steps *= 20;
    tolerance /= 20;
  }
  const Index inner = current_.free_states;
  double damping = 1;
  linearize(trajectory, current_);
  moved_ = trajectory;
  for (Index step = 0; step < most_steps && damping < 1e7; ++step, ++steps_) {
    step_ = current_.gradient.middleCols(1, inner);
    if (!descends) {
      system_.set_sum(current_.curvature, 1 + damping, prior_);
      if (!system_.factorize()) break;
    }
    system_.solve(step_);
    if (descends) step_ /= 1 + damping;
    const double promised = 0.5 * step_.cwiseProduct(current_.gradient.middleCols(1, inner)).sum();
    if (promised < 0.1 * tolerance * current_.cost / (descends ? 1 + damping : 1)) break;
    moved_.states.middleCols(1, inner) = trajectory.states.middleCols(1, inner) - step_;
    moved_.states.rightCols(1).bottomRows(moved_.states.rows() - moved_.joints()) =
        trajectory.states.rightCols(1).bottomRows(moved_.states.rows() - moved_.joints());
    const bool admitted = !admit || admit(moved_);
    if (admitted) linearize(moved_, trial_);
    const double gain = admitted ? current_.cost - trial_.cost : 0;
    if (!(gain > 0)) {
      damping = 4 * (damping + 1);
      continue;
    }
    std::swap(trajectory.states, moved_.states);
    std::swap(current_, trial_);
    damping *= descends ? 0.7 : 0.4;
    if (gain < tolerance * current_.cost && !current_.violated) {
      ++steps_;
      break;
    }
  }
  return !current_.violated;
}

bool Solver::prepare_draws(const GpTrajectory& centre) {
  linearize(centre, current_);
  system_.set_sum(current_.curvature, 1, prior_);
  return system_.factorize();
}

GpTrajectory Solver::draw(GpTrajectory centre, double spread, Random& random) {
  step_ = random.normals(centre.states.rows(), current_.free_states);
  system_.colour(step_);
  centre.states.middleCols(1, current_.free_states) += spread * step_;
  return centre;
}

}  // namespace gausskit
