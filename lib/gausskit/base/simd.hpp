#pragma once

#include <xsimd/xsimd.hpp>

#include "gausskit/base/types.hpp"

namespace gausskit {

/// As many doubles as one SIMD register holds.
using Pack = xsimd::batch<double>;
constexpr Index kLanes = Pack::size;

/// The sum of a pack's lanes.
inline double lane_sum(const Pack& pack) {
  Eigen::Array<double, kLanes, 1> lanes;
  pack.store_unaligned(lanes.data());
  return lanes.sum();
}

}  // namespace gausskit
