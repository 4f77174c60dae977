#include "gausskit/regression/learning/optimizer.hpp"

#include <Eigen/Eigenvalues>

#include <algorithm>
#include <cmath>

namespace gausskit {
namespace {

constexpr double kLargestRadius = 3;

/// (H + λ I)⁻¹ g for the least λ that keeps every component within `radius`.
Vector damped_step(const Vector& gradient, const Matrix& curvature, double radius) {
  const Eigen::SelfAdjointEigenSolver<Matrix> eigen(curvature);
  const Vector along = eigen.eigenvectors().transpose() * gradient;
  Vector step;
  for (double damping = 1e-6; step.size() == 0 || step.cwiseAbs().maxCoeff() > radius; damping *= 1.5) {
    step = eigen.eigenvectors() * (along.array() / (eigen.eigenvalues().array().max(0) + damping)).matrix();
  }
  return step;
}

/// The damped step of the variables that are free to move, cut off at the bounds.
Vector bounded_step(const Objective& objective, const Vector& point, const Slope& slope, double radius) {
  Indices moving = first_indices(point.size());
  Vector step = slope.gradient;
  const auto blocked = [&](Index i) {
    return step(i) > 0 ? point(i) >= objective.upper(i) : point(i) <= objective.lower(i);
  };
  std::erase_if(moving, blocked);
  do {
    step.setZero();
    if (moving.empty()) return step;
    step(moving) = damped_step(slope.gradient(moving), slope.information(moving, moving), radius);
  } while (std::erase_if(moving, blocked) > 0);
  return (point + step).cwiseMax(objective.lower).cwiseMin(objective.upper) - point;
}

/// The BFGS update, which makes the curvature agree with how the gradient fell along the last step.
/// Powell's damping keeps it positive where the function curved the wrong way.
void apply_secant(Matrix& curvature, const Vector& step, Vector fall) {
  const Vector expected = curvature * step;
  const double modelled = step.dot(expected);
  if (!(modelled > 0)) return;
  if (const double seen = step.dot(fall); seen < 0.2 * modelled) {
    const double weight = 0.8 * modelled / (modelled - seen);
    fall = weight * fall + (1 - weight) * expected;
  }
  curvature += fall * fall.transpose() / step.dot(fall) - expected * expected.transpose() / modelled;
}

}  // namespace

std::optional<Ascent> maximize(const Objective& objective, const Vector& start, double tolerance,
                               Index most_evaluations) {
  const Vector first = start.cwiseMax(objective.lower).cwiseMin(objective.upper);
  const auto first_value = objective.value(first);
  if (!first_value) return std::nullopt;
  Ascent best{first, *first_value};
  best.converged = first.size() == 0;
  if (best.converged) return best;

  Slope slope = objective.slope(first);
  double radius = 1.5;
  while (best.evaluations < most_evaluations && slope.information.allFinite() && slope.gradient.allFinite()) {
    const Vector step = bounded_step(objective, best.point, slope, radius);
    const double length = step.cwiseAbs().maxCoeff();
    const double promised = step.dot(slope.gradient - 0.5 * slope.information * step);
    if (promised < 0) {  // A bound cut the step short and spoilt its direction.
      radius = 0.5 * std::min(radius, length);
      continue;
    }
    best.converged = promised < tolerance;
    if (best.converged) break;

    const auto value = objective.value(best.point + step);
    ++best.evaluations;
    best.ended_at_point = value && *value > best.value;
    if (!best.ended_at_point) {
      radius = 0.35 * length;
      continue;
    }
    const double gain = *value - best.value;
    best.point += step;
    best.value = *value;
    // A small gain that came as promised leaves less than the tolerance, so skip the costly slope.
    best.converged = gain < 3 * tolerance && std::abs(gain / promised - 1) < 0.3 && length < 0.5 * radius;
    if (best.converged) break;
    if (gain > 0.6 * promised) radius = std::min(std::max(radius, 2 * length), kLargestRadius);
    if (gain < 0.25 * promised) radius = 0.5 * length;
    const Vector before = slope.gradient;
    slope = objective.slope(best.point);
    // Far from the top the curvature changes too fast for a secant to describe it.
    if (gain < 5) apply_secant(slope.information, step, before - slope.gradient);
  }
  return best;
}

}  // namespace gausskit
