#pragma once

#include "gausskit/imitation/reproduction.hpp"
#include "gausskit/plot/figure.hpp"

namespace gausskit {

/// The demonstrations with their frames, in the world and then as each frame sees them, with the components.
Figure training_figure(const DemonstrationSet& set, const Skill& skill);

struct ShownMotion {
  std::string name;
  std::vector<Frame> frames;
  Motion mean;
  std::vector<Motion> samples;
};

/// Paths with their frames and 95% bands, and the columns over time.
Figure reproduction_figure(const Skill& skill, const Vector& times, const std::vector<ShownMotion>& motions);

}  // namespace gausskit
