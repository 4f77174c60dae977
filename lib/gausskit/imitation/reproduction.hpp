#pragma once

#include <cstdint>

#include "gausskit/imitation/skill.hpp"
#include "gausskit/imitation/variation.hpp"

namespace gausskit {

struct ViaPoint {
  double phase;
  /// By column. An orientation needs all four of its columns.
  std::vector<std::pair<std::string, double>> values;
};

struct ReproduceOptions {
  Index steps = 200;
  /// Default: the skill's.
  std::optional<double> duration;
  Order order = Order::GmrFirst;
  /// Frames at which to begin or end. Default: the skill's anchors, unless it is classic.
  std::optional<Names> pins;
  std::vector<ViaPoint> vias;
  bool with_velocities = false;
};

/// Per channel, one column per step.
struct Motion {
  std::vector<Curve> curves;
  /// Per second, if asked for.
  std::vector<Matrix> velocities;
};

/// Reproduces a skill for any number of situations. Safe to share between threads.
class Reproducer {
 public:
  Reproducer(const Skill& skill, const ReproduceOptions& options);

  double duration() const { return duration_; }
  Vector times() const { return duration_ * phases_.head(steps_); }
  /// The names of the frames that the start and the end are pinned to.
  Names pinned() const;

  /// The situation's frames in the skill's order. Throws unless they are what the skill needs.
  std::vector<Frame> frames_of(const Situation& situation) const;
  /// Moving frames run on the reproduction's clock: from 0, or from their first time if that is later.
  TimedFrames on_clock(const std::vector<Frame>& frames) const;

  Motion reproduce(const TimedFrames& frames) const;
  /// A smooth draw round that, through the same pins and via-points.
  Motion sample(const TimedFrames& frames, std::uint64_t seed, std::uint64_t draw) const;

 private:
  /// A place where some of a channel's values are fixed.
  struct Waypoint {
    /// Into phases_.
    Index place;
    /// The frame, for a pin.
    std::optional<Index> frame;
    /// Whether the demonstrations met this pin, so that their spread already narrows towards it.
    bool natural;
    /// NaN where free; for a via-point.
    Vector values;
  };
  /// How one coordinate of a channel is bent.
  struct Coordinate {
    /// Into the channel's waypoints.
    Indices waypoints;
    Matrix mean_gain;
    /// Into phases_: where the variation is conditioned away.
    Indices tight;
    Matrix tight_gain;
    Vector sd_factor, taper;
  };
  struct Track {
    ChannelPlayer player;
    std::vector<Waypoint> waypoints;
    std::vector<Coordinate> coordinates;
  };

  void choose_pins(const ReproduceOptions& options);
  std::vector<Waypoint> waypoints_of(const ColumnGroup& group, const std::vector<ViaPoint>& vias) const;
  Coordinate coordinate_of(const std::vector<Waypoint>& waypoints, Index coordinate) const;
  Curve bent_curve(Index channel, const Scene& scene) const;
  Matrix variation(Index channel, const Matrix& covariances, const Matrix& normals) const;
  Motion finish(std::vector<Curve> curves) const;

  const Skill& skill_;
  Index steps_;
  double duration_;
  bool with_velocities_;
  /// The steps; for velocities, the steps a little earlier and a little later; then the via-points.
  Vector phases_;
  Matrix features_;
  std::array<std::optional<Anchor>, 2> pins_;
  std::vector<Track> tracks_;
};

}  // namespace gausskit
