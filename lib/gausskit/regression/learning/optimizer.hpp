#pragma once

#include <functional>

#include "gausskit/regression/inference/inference.hpp"

namespace gausskit {

/// A function to maximise within a box, of variables in which a step of 1 is large.
struct Objective {
  /// Nothing where it cannot be computed.
  std::function<std::optional<double>(const Vector&)> value;
  /// At the point of the last value.
  std::function<Slope(const Vector&)> slope;
  Vector lower, upper;
};

struct Ascent {
  Vector point;
  double value;
  Index evaluations = 1;
  /// False if the evaluations ran out first.
  bool converged = false;
  /// Whether the last value taken was the one at `point`.
  bool ended_at_point = true;
};

/// Newton's method in a trust region, on the objective's information matrix corrected by the last
/// secant. Stops once a step promises less than `tolerance`. Nothing if the start has no value.
std::optional<Ascent> maximize(const Objective& objective, const Vector& start, double tolerance,
                               Index most_evaluations);

}  // namespace gausskit
