#pragma once

#include "gausskit/base/rotation.hpp"
#include "gausskit/base/statistics.hpp"

namespace gausskit {

/// world = a local + b, for any invertible a. In two dimensions, z is left as it is.
struct Pose {
  Pose() = default;
  Pose(const Matrix3d& linear, Vector3d origin, Index dimensions);

  Matrix3d a = Matrix3d::Identity();
  Vector3d b = Vector3d::Zero();
  /// The proper rotation nearest to a, which is what turns orientations.
  Quaterniond rotation = Quaterniond::Identity();
};

/// The orthogonal matrix nearest to the leading `dimensions` square of m, with the given determinant.
/// Where a mirror leaves the choice open, the last axis is the one reversed.
Matrix3d nearest_orthogonal(const Matrix3d& m, Index dimensions, double determinant);

/// A named pose, which may move.
struct Frame {
  std::string name;
  Index dimensions = 3;
  /// Whether an orientation was given, rather than only a position.
  bool oriented = false;
  std::vector<Pose> poses;
  /// One per pose, rising; empty if it stands still.
  std::vector<double> times;

  bool moves() const { return poses.size() > 1; }
  /// Interpolated; before its first time and after its last, it stays put.
  Pose at(double time) const;
};

/// The frames of one demonstration or reproduction.
struct Situation {
  std::string name;
  std::vector<Frame> frames;
};

/// The situation's frames in the order of `names`. Throws if one is missing, unknown or of another dimension.
std::vector<Frame> match_frames(const Situation& situation, const Names& names, Index dimensions,
                                std::string_view kind);

}  // namespace gausskit
