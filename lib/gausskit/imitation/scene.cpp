#include "gausskit/imitation/scene.hpp"

#include <algorithm>

namespace gausskit {
namespace {

constexpr Index kMoments = kLayoutColumnsPerFrame / 4;
/// In the features, turning a frame by a radian counts like moving it by this share of the motion's size.
constexpr double kTurnWeight = 0.3;

Index layout_column(Index frame, Index moment) { return 4 * (frame * kMoments + moment); }

double size_of(const Matrix3d& axes, Index dimensions) {
  return std::pow(std::abs(axes.determinant()), 1 / static_cast<double>(dimensions));
}

/// The layout in the world's axes, and the scale of the frames against the arrangement's.
std::pair<Matrix, double> world_layout(const TimedFrames& timed, const Arrangement& arrangement) {
  const Index count = std::ssize(timed.frames);
  const Index d = arrangement.dimensions;
  Matrix layout = Matrix::Zero(3, layout_column(count, 0));
  double log_scale = 0;
  for (Index p = 0; p < count; ++p) {
    for (Index moment = 0; moment < kMoments; ++moment) {
      const Pose pose = timed.at(p, 0.5 * static_cast<double>(moment));
      layout.block(0, layout_column(p, moment), d, d) = pose.a.topLeftCorner(d, d) / arrangement.sizes(p);
      layout.col(layout_column(p, moment) + 3) = pose.b / arrangement.extent;
      log_scale +=
          std::log(size_of(pose.a, d) / arrangement.sizes(p)) / static_cast<double>(count * kMoments);
    }
  }
  const auto origins = Eigen::seqN(3, count * kMoments, 4);
  const Matrix places = layout(Eigen::all, origins);
  layout(Eigen::all, origins) = places.colwise() - places.rowwise().mean();
  return {layout / std::exp(log_scale), std::exp(log_scale)};
}

}  // namespace

TimedFrames timed_frames(const Demonstration& demonstration) {
  return {demonstration.frames, demonstration.times(0), demonstration.duration()};
}

Scene::Scene(const TimedFrames& frames, const Vector& phases, const Arrangement& arrangement) {
  const Index count = std::ssize(frames.frames);
  const Index d = arrangement.dimensions;
  if (count == 0) {
    poses = {{Pose()}};
    return;
  }
  poses.resize(count);
  for (Index p = 0; p < count; ++p) {
    for (Index i = 0; i < (frames.frames[p].moves() ? phases.size() : 1); ++i)
      poses[p].push_back(frames.at(p, phases(i)));
  }
  std::tie(layout, scale) = world_layout(frames, arrangement);
  // The linear map from a frame's mean attitude to its own, up to size.
  const auto relative = [&](Index p) -> Matrix3d {
    return layout.middleCols<3>(layout_column(p, 1)) *
           arrangement.layout.middleCols<3>(layout_column(p, 1)).transpose();
  };
  const auto mirrored = [&](Index p) {
    return (d == 2 ? relative(p).topLeftCorner<2, 2>().determinant() : relative(p).determinant()) < 0;
  };
  axes = nearest_orthogonal(layout.lazyProduct(arrangement.layout.transpose()), d,
                            std::ranges::all_of(first_indices(count), mirrored) ? -1 : 1);
  layout = axes.transpose().lazyProduct(layout).eval();

  Matrix change = (layout - arrangement.layout) * (kTurnWeight / std::sqrt(kMoments));
  change(Eigen::all, Eigen::seqN(3, count * kMoments, 4)) /= kTurnWeight;
  features = change.reshaped();
  for (Index p = 0; p < count; ++p) {
    const Quaterniond turned(Matrix3d(axes * nearest_orthogonal(relative(p), d, 1) * axes.transpose()));
    const Vector3d back = mirrored(p) ? Vector3d::Zero() : turn_between(turned, Quaterniond::Identity());
    const double most = arrangement.largest_turns(p);
    counter_turns.emplace_back(back.norm() > most ? Vector3d(back * most / back.norm()) : back);
  }
}

bool Scene::moves() const {
  return std::ranges::any_of(poses, [](const auto& track) { return track.size() > 1; });
}

Scene Scene::steadied(double share) const {
  Scene result = *this;
  for (size_t p = 0; p < counter_turns.size() && share > 0; ++p) {
    const Quaterniond turn = rotation_exp(share * counter_turns[p]);
    for (Pose& pose : result.poses[p]) {
      pose.a = turn.matrix() * pose.a;
      pose.rotation = turn * pose.rotation;
    }
  }
  return result;
}

Arrangement arrangement_of(const DemonstrationSet& set) {
  const Index count = std::ssize(set.demonstrations[0].frames);
  const auto n = static_cast<double>(set.size());
  Arrangement arrangement{set.dimensions(), set.extent(), Vector::Zero(count), Matrix(3, 0),
                          Vector::Constant(count, 4)};
  if (count == 0) return arrangement;
  for (const Demonstration& demonstration : set.demonstrations) {
    for (Index p = 0; p < count; ++p)
      arrangement.sizes(p) += size_of(demonstration.frames[p].poses[0].a, set.dimensions()) / n;
  }
  // Generalised Procrustes analysis: fit every scene to the mean, and average again.
  arrangement.layout = world_layout(timed_frames(set.demonstrations[0]), arrangement).first;
  const auto scene_of = [&](const Demonstration& demonstration) {
    return Scene(timed_frames(demonstration), Vector::Zero(1), arrangement);
  };
  for (int round = 0; round < 8; ++round) {
    Matrix mean = Matrix::Zero(3, arrangement.layout.cols());
    for (const Demonstration& demonstration : set.demonstrations) mean += scene_of(demonstration).layout / n;
    arrangement.layout = mean;
  }
  Vector largest_turns = Vector::Zero(count);
  for (const Demonstration& demonstration : set.demonstrations) {
    const Scene scene = scene_of(demonstration);
    arrangement.reach = std::max(arrangement.reach, scene.features.norm());
    // A new scene may well turn half as far again as the furthest seen.
    for (Index p = 0; p < count; ++p)
      largest_turns(p) = std::max(largest_turns(p), 1.5 * scene.counter_turns[p].norm());
  }
  arrangement.largest_turns = largest_turns;
  return arrangement;
}

}  // namespace gausskit
