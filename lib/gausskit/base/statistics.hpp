#pragma once

#include "gausskit/base/types.hpp"

namespace gausskit {

/// The value with this share of the others below it. There must be at least one.
double quantile(Vector values, double share);
inline double median(Vector values) { return quantile(std::move(values), 0.5); }

/// A quantile of the gaps between neighbouring distinct values, and how many there are.
std::pair<double, Index> gap_quantile(const Vector& values, double share);

/// The indices that sort the values; ties keep their order.
Indices sorting_order(const Vector& values);

/// Each value's rank, scaled to lie between 0 and 1; ties share their average.
Vector fractional_ranks(const Vector& values);

/// Where `time` lies among rising `times`: the index before it, and the share of the way to the next.
std::pair<Index, double> locate_time(const Eigen::Ref<const Vector>& times, double time);

/// At most `most` evenly spread indices below `count`.
Indices thinned(Index count, Index most);

}  // namespace gausskit
