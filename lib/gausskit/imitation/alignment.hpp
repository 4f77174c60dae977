#pragma once

#include "gausskit/imitation/demonstration.hpp"

namespace gausskit {

/// Dynamic time warping of the demonstrations to their mean. For each, the phases at which it reaches
/// `steps` evenly spaced common stages. The warps are smooth and average to no warp at all.
std::vector<Vector> align_demonstrations(const DemonstrationSet& set, Index steps);

}  // namespace gausskit
