#pragma once

#include "gausskit/robot/chain.hpp"
#include "gausskit/robot/obstacle.hpp"

namespace gausskit {

/// A direction in a link that must stay near one in the world, as a cup's axis must.
struct KeptDirection {
  Chain::Mount mount;
  /// Unit vectors; the first is in the mount's body.
  Eigen::Vector3f local, world;
  /// The furthest that they may be apart.
  float chord;
};

/// A chain among obstacles, with its variables kept within finite bounds.
struct Workspace {
  Workspace(const Chain& moving, const std::vector<Obstacle>& obstacles, Vector low, Vector high,
            double clearance, std::vector<KeptDirection> directions = {});

  const Chain& chain;
  Vector lower, upper;
  std::vector<KeptDirection> kept;
  /// Grown by the clearance and by what single precision may get wrong.
  std::vector<Shape> shapes;
  /// Per shape, that growth.
  std::vector<double> padding;
  /// What single precision may get wrong in the distance between two parts.
  float self_padding;
  /// Per part: the shapes that it can come near at all, and all of them.
  std::vector<std::vector<int>> reachable;
  std::vector<int> every_shape;
  /// levers[part][i]: the furthest that any of its sphere centres can move per unit of the variable
  /// that drives its i-th mover, in any configuration.
  std::vector<std::vector<float>> levers;
  /// Per variable, the largest sum of those.
  Vector largest_levers;
};

}  // namespace gausskit
