#pragma once

#include "gausskit/base/monitor.hpp"
#include "gausskit/imitation/frame.hpp"

namespace gausskit {

/// What a group of columns measures, which decides how frames act on it.
enum class Quantity {
  Position,     ///< x, y and perhaps z.
  Orientation,  ///< A unit quaternion: qw, qx, qy, qz.
  Extra,        ///< Any other numbers; no frame moves them.
};

struct ColumnGroup {
  Quantity quantity;
  Names names;

  Index width() const { return std::ssize(names); }
  /// Of small changes: an orientation turns about the three axes of the world.
  Index dimensions() const { return quantity == Quantity::Orientation ? 3 : width(); }
  Names change_names() const { return quantity == Quantity::Orientation ? Names{"rx", "ry", "rz"} : names; }

  /// Column by column, the change from `from` to `to`, and its inverse.
  Matrix difference(const Matrix& to, const Matrix& from) const;
  Matrix displaced(const Matrix& from, const Matrix& change) const;
};

template <class Values>
Quaterniond as_quaternion(const Values& wxyz) {
  return {wxyz(0), wxyz(1), wxyz(2), wxyz(3)};
}
inline Eigen::Vector4d as_wxyz(const Quaterniond& q) { return {q.w(), q.x(), q.y(), q.z()}; }

/// Chooses between q and -q in each column so that they run on without a jump.
void make_continuous(Matrix& quaternions);

struct Demonstration {
  std::string name;
  /// At least two, not falling, and not all equal.
  Vector times;
  /// Per column group, one column per sample.
  std::vector<Matrix> values;
  std::vector<Frame> frames;

  double duration() const { return times(times.size() - 1) - times(0); }
  Vector phases() const { return (times.array() - times(0)) / duration(); }
};

struct DemonstrationSet {
  /// Positions come first, if there are any.
  std::vector<ColumnGroup> groups;
  std::vector<Demonstration> demonstrations;

  Index size() const { return std::ssize(demonstrations); }
  bool has_positions() const { return groups[0].quantity == Quantity::Position; }
  Index dimensions() const { return has_positions() ? groups[0].width() : 3; }
  /// The size of the motion: the root mean square distance of positions from their demonstration's centre.
  double extent() const;
  /// One group of one demonstration, interpolated.
  Matrix resample(Index demonstration, Index group, const Vector& phases) const;
};

/// A position of two or three coordinates, as three.
template <class Values>
Vector3d padded(const Values& position) {
  return {position(0), position(1), position.size() > 2 ? position(2) : 0};
}

/// Makes continuous each extra column that stays within a turn and somewhere jumps by one, as a heading does
/// at ±π.
void unwrap_angles(DemonstrationSet& set);

/// Gives each demonstration the frames `start` and `goal`, at its first and last pose.
void use_endpoint_frames(DemonstrationSet& set, const Monitor& monitor);

}  // namespace gausskit
