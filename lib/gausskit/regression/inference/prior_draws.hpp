#pragma once

#include <cstdint>

#include "gausskit/regression/kernels/kernel.hpp"

namespace gausskit {

/// Up to this many points, joint draws come from the dense covariance.
constexpr Index kMostDensePoints = 5000;

/// Joint draws from GP(0, kernel), one per column. Past kMostDensePoints they are made from coarse to
/// fine, each point given its nearest among those before it, in linear time and memory.
Matrix prior_draws(const Kernel& kernel, const Matrix& inputs, Index count, std::uint64_t seed);

}  // namespace gausskit
