#include "gausskit/base/statistics.hpp"

#include <algorithm>
#include <cmath>

namespace gausskit {

double quantile(Vector values, double share) {
  const auto chosen = values.begin() + std::lround(share * static_cast<double>(values.size() - 1));
  std::nth_element(values.begin(), chosen, values.end());
  return *chosen;
}

std::pair<double, Index> gap_quantile(const Vector& values, double share) {
  std::vector<double> gaps(values.begin(), values.end());
  std::ranges::sort(gaps);
  const double least = 1e-12 * (gaps.back() - gaps.front());
  std::adjacent_difference(gaps.begin(), gaps.end(), gaps.begin());
  gaps[0] = 0;
  std::erase_if(gaps, [&](double gap) { return gap <= least; });
  if (gaps.empty()) return {0, 0};
  return {quantile(Vector::Map(gaps.data(), std::ssize(gaps)), share), std::ssize(gaps)};
}

Indices sorting_order(const Vector& values) {
  Indices order = first_indices(values.size());
  if (!std::is_sorted(values.begin(), values.end()))
    std::ranges::stable_sort(order, {}, [&](Index i) { return values(i); });
  return order;
}

Vector fractional_ranks(const Vector& values) {
  const Indices order = sorting_order(values);
  const Index n = values.size();
  Vector ranks(n);
  for (Index first = 0, end = 0; first < n; first = end) {
    while (end < n && values(order[end]) == values(order[first])) ++end;
    for (Index i = first; i < end; ++i)
      ranks(order[i]) = static_cast<double>(first + end) / static_cast<double>(2 * n);
  }
  return ranks;
}

std::pair<Index, double> locate_time(const Eigen::Ref<const Vector>& times, double time) {
  const Index before = std::upper_bound(times.begin() + 1, times.end() - 1, time) - times.begin() - 1;
  const double span = times(before + 1) - times(before);
  return {before, span > 0 ? std::clamp((time - times(before)) / span, 0.0, 1.0) : 1.0};
}

Indices thinned(Index count, Index most) {
  Indices kept(std::min(count, most));
  for (Index i = 0; i < std::ssize(kept); ++i)
    kept[i] = i * (count - 1) / std::max<Index>(std::ssize(kept) - 1, 1);
  return kept;
}

}  // namespace gausskit
