#pragma once

#include <memory>

#include "gausskit/robot/workspace.hpp"

namespace gausskit {

/// Vectors are in the order of the chain's variables.
struct Problem {
  std::string name;
  std::shared_ptr<const Chain> chain;
  std::vector<Obstacle> obstacles;
  Vector start, goal, start_velocity;
  Vector velocity_limits, acceleration_limits;
  /// Default: as short as the limits allow.
  std::optional<double> duration;
};

}  // namespace gausskit
