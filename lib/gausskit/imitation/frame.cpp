#include "gausskit/imitation/frame.hpp"

#include <Eigen/SVD>

#include <algorithm>

#include "gausskit/base/error.hpp"
#include "gausskit/base/text.hpp"

namespace gausskit {

Matrix3d nearest_orthogonal(const Matrix3d& m, Index dimensions, double determinant) {
  Matrix3d padded = m;
  if (dimensions == 2) {  // z becomes the longest axis, so that it is never the one reversed.
    padded.row(2).setZero();
    padded.col(2).setZero();
    padded(2, 2) = 1 + 2 * padded.norm();
  }
  if (padded.determinant() * determinant < 0) padded.col(dimensions - 1) *= 1 - 1e-4;
  const Eigen::JacobiSVD<Matrix3d> svd(padded, Eigen::ComputeFullU | Eigen::ComputeFullV);
  Matrix3d u = svd.matrixU();
  if (u.determinant() * svd.matrixV().determinant() * determinant < 0) u.col(2) *= -1;
  return u * svd.matrixV().transpose();
}

Pose::Pose(const Matrix3d& linear, Vector3d origin, Index dimensions)
    : a(linear), b(std::move(origin)), rotation(nearest_orthogonal(linear, dimensions, 1)) {}

Pose Frame::at(double time) const {
  if (!moves()) return poses[0];
  const auto [before, share] = locate_time(Vector::Map(times.data(), std::ssize(times)), time);
  const Pose& first = poses[before];
  const Pose& second = poses[before + 1];
  Pose between;
  between.b = (1 - share) * first.b + share * second.b;
  between.rotation = first.rotation.slerp(share, second.rotation);
  between.a = between.rotation.matrix() * ((1 - share) * first.rotation.matrix().transpose() * first.a +
                                           share * second.rotation.matrix().transpose() * second.a);
  return between;
}

std::vector<Frame> match_frames(const Situation& situation, const Names& names, Index dimensions,
                                std::string_view kind) {
  const std::string whose = fmt::format("{} {}", kind, quote(situation.name));
  std::vector<Frame> matched(names.size());
  for (const Frame& frame : situation.frames) {
    const Index place = require_name(names, frame.name, whose + " has an unknown frame");
    if (!matched[place].poses.empty()) throw Error("{} has the frame {} twice", whose, quote(frame.name));
    if (frame.dimensions != dimensions) {
      throw Error("{}: the frame {} has {} dimensions and the motion has {}", whose, quote(frame.name),
                  frame.dimensions, dimensions);
    }
    matched[place] = frame;
    matched[place].name = names[place];
  }
  for (size_t p = 0; p < names.size(); ++p) {
    if (matched[p].poses.empty()) throw Error("{} lacks the frame {}", whose, quote(names[p]));
  }
  return matched;
}

}  // namespace gausskit
