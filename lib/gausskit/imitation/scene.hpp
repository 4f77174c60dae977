#pragma once

#include "gausskit/imitation/demonstration.hpp"

namespace gausskit {

/// Frames on the clock of one motion, which runs from `start` for `duration`.
struct TimedFrames {
  const std::vector<Frame>& frames;
  double start, duration;

  Pose at(Index frame, double phase) const { return frames[frame].at(start + phase * duration); }
};
TimedFrames timed_frames(const Demonstration& demonstration);

constexpr Index kLayoutColumnsPerFrame = 12;

/// How the frames stood to one another in training, in axes and at a scale of the whole scene's own.
struct Arrangement {
  Index dimensions = 3;
  double extent = 1;
  /// Per frame, the mean size of its axes.
  Vector sizes;
  /// The mean of the scenes' layouts; see Scene::layout.
  Matrix layout;
  /// Per frame, the most that it turned from its mean attitude.
  Vector largest_turns;
  /// The largest distance of a training scene from the mean, in features.
  double reach = 0;
};
Arrangement arrangement_of(const DemonstrationSet& set);

/// Frames at given phases, seen against an arrangement. Moving, turning or scaling all frames together
/// changes only `axes`, `scale` and the poses.
struct Scene {
  Scene(const TimedFrames& frames, const Vector& phases, const Arrangement& arrangement);

  const Pose& pose(Index frame, Index step) const { return poses[frame][poses[frame].size() > 1 ? step : 0]; }
  bool moves() const;
  /// The scene with each frame turned back towards its mean attitude by the given share, but no
  /// further than training showed: part of how frames turn is often noise that the motion ignores.
  Scene steadied(double share) const;

  /// Per frame, one pose or one per phase.
  std::vector<std::vector<Pose>> poses;
  /// The orthogonal map and the scale that best take the arrangement to these frames.
  Matrix3d axes = Matrix3d::Identity();
  double scale = 1;
  /// In those axes: for each frame at phases 0, 1/2 and 1, three columns of its axes and one of its origin.
  Matrix layout;
  /// How that differs from the arrangement's.
  Vector features;
  /// Per frame, the turn back to its mean attitude.
  std::vector<Vector3d> counter_turns;
};

}  // namespace gausskit
