#pragma once

#include <array>

#include "gausskit/imitation/channel.hpp"

namespace gausskit {

/// The frame at which every demonstration began, or ended.
struct Anchor {
  Index frame;
  /// Whether they had its orientation too.
  bool with_orientation;
};

/// A learned motion.
struct Skill {
  Index demonstrations = 0;
  /// The mean of the demonstrations'.
  double duration = 1;
  bool classic = false;
  Names frames;
  /// Per frame, whether it was ever turned or scaled in training.
  std::vector<bool> turned;
  /// At the start and at the end.
  std::array<std::optional<Anchor>, 2> anchors;
  Arrangement arrangement;
  std::vector<Channel> channels;
};

}  // namespace gausskit
