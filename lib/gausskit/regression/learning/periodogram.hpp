#pragma once

#include "gausskit/base/types.hpp"

namespace gausskit {

/// Periods with which `values` may repeat along `positions`, the likeliest first; at least one.
/// The positions may be uneven, unsorted and repeated.
std::vector<double> candidate_periods(const Vector& positions, const Vector& values);

}  // namespace gausskit
