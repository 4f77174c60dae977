#pragma once

#include <optional>

#include "gausskit/robot/spline_path.hpp"

namespace gausskit {

/// How a path's parameter s runs: in pieces, each with a constant second derivative.
struct Timing {
  struct Piece {
    /// At its start.
    double time, s, rate;
    double push;
  };
  std::vector<Piece> pieces;
  double duration;
};

struct TimingRequest {
  const Vector& velocity_limits;
  const Vector& acceleration_limits;
  /// One rate throughout, which keeps a continuous acceleration continuous.
  bool uniform = false;
  /// ds/dt at the start, where the path begins in motion.
  std::optional<double> first_rate;
  std::optional<double> duration;
  /// A cap on ds/dt. With it, a timing that is not uniform also starts and ends with ds/dt = 0.
  std::optional<double> most_rate;
};

/// The fastest timing, or the one of the given duration, that provably keeps the limits at every instant.
/// Nothing if there is none; `shortest`, unless null, gets the least duration from rest.
std::optional<Timing> time_path(const SplinePath& path, const TimingRequest& request,
                                double* shortest = nullptr);

/// A path with its timing.
struct TimedPath {
  SplinePath path;
  Timing timing;

  /// Columns 0, 1 and 2 of `state` become the position, velocity and acceleration.
  /// Returns s.
  double at(double time, Matrix& state) const;
  /// At an s where a piece of the timing begins.
  double time_of_knot(double s) const;
  /// This and then `next`, which starts where this comes to rest.
  TimedPath followed_by(const TimedPath& next) const;
  /// The times of rows at `rate` per second, and the last instant.
  Vector row_times(double rate) const;
};

}  // namespace gausskit
