#pragma once

#include "gausskit/imitation/mixture.hpp"
#include "gausskit/imitation/scene.hpp"

namespace gausskit {

/// The model of one group of columns.
struct Channel {
  ColumnGroup group;
  /// Extra columns have one frame, the world.
  Mixture mixture;
  /// Added to the variances of each regression, as the textbook model does.
  double regularization = 0;
  /// For orientations, per frame: a spline of quaternions. The mixture lives in its tangent spaces.
  std::vector<Matrix> bases;
  /// See Scene::steadied().
  double steadiness = 0;
  /// Maps [1; the scene's features] to the knots of a spline that is added, in the scene's axes. May be
  /// empty.
  Matrix correction;
  /// A spline of the covariance of a new demonstration about the path, in the scene's axes.
  /// If it is empty, the mixture's covariance stands.
  Matrix spread;

  /// The map from changes in the scene's axes to changes in the world.
  Matrix to_world(const Scene& scene) const;
};

/// One column per phase: the values, and the covariance of changes to them, flattened.
struct Curve {
  Matrix values;
  Matrix covariances;
};

enum class Order { GmrFirst, ProductFirst };

/// Reproduces a channel at fixed phases, for any number of scenes.
class ChannelPlayer {
 public:
  /// The order applies to positions; the other quantities always regress first.
  ChannelPlayer(const Channel& channel, const Vector& phases, Order order = Order::GmrFirst);

  /// What the mixture says: each frame's regression, mapped to the world and multiplied.
  Curve fuse(const Scene& scene) const;
  /// That with the correction and, where there is one, the calibrated covariance.
  Curve play(const Scene& scene, const Arrangement& arrangement) const;

 private:
  Curve fuse_positions(const Scene& scene) const;
  Curve fuse_components_first(const Scene& scene) const;
  Curve fuse_orientations(const Scene& scene) const;

  const Channel& channel_;
  Vector phases_;
  Order order_;
  /// Per frame and phase. A missing z has variance 1, and an orientation's mean is in `attitudes_`.
  std::vector<std::vector<Gaussian3>> local_;
  std::vector<std::vector<Quaterniond>> attitudes_;
  Curve unframed_;
  Matrix spread_;
};

/// The spline's value in each column, as unit quaternions.
Matrix base_at(const Matrix& base, const Vector& phases);

}  // namespace gausskit
