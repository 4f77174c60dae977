#include "gausskit/base/neighbours.hpp"

#include <algorithm>

#include "gausskit/base/parallel.hpp"

namespace gausskit {

struct NeighbourTree::Search {
  const Vector& query;
  Index count, below;
  Found& found;
  double bound = HUGE_VAL;

  void keep_nearest() {
    if (std::ssize(found) < count) return;
    std::nth_element(found.begin(), found.begin() + count - 1, found.end());
    found.resize(count);
    bound = found.back().first;
  }
};

NeighbourTree::NeighbourTree(const Matrix& points, const Indices& ranks)
    : leaves_(static_cast<Index>(
          std::bit_ceil(static_cast<size_t>(block_count(points.rows(), points.cols() > 4 ? 128 : 64))))),
      leaf_groups_(block_count(block_count(points.rows(), leaves_), kLanes)),
      rows_(points.rows()),
      ranks_(points.rows()),
      packs_(leaves_ * leaf_groups_ * points.cols(), Pack(1e150)),
      lows_(points.cols(), 2 * leaves_),
      highs_(points.cols(), 2 * leaves_),
      least_ranks_(2 * leaves_) {
  const Index d = points.cols();
  Found keyed(points.rows());
  for (Index i = 0; i < points.rows(); ++i) keyed[i].second = i;
  for (Index nodes = 1; nodes < leaves_; nodes *= 2) {
    parallel_for(nodes, [&](Index i) {
      const Index first = start_of(i, nodes);
      const Index last = start_of(i + 1, nodes);
      Matrix sample(d, 32);
      for (Index k = 0; k < 32; ++k)
        sample.col(k) = points.row(keyed[first + k * (last - first) / 32].second);
      Index widest = 0;
      (sample.colwise() - sample.rowwise().mean()).rowwise().squaredNorm().maxCoeff(&widest);
      for (Index k = first; k < last; ++k) keyed[k].first = points(keyed[k].second, widest);
      std::nth_element(keyed.begin() + first, keyed.begin() + start_of(2 * i + 1, 2 * nodes),
                       keyed.begin() + last);
    });
  }
  parallel_for(leaves_, [&](Index leaf) {
    const Index first = start_of(leaf, leaves_);
    const Index last = start_of(leaf + 1, leaves_);
    for (Index k = first; k < last; ++k)
      keyed[k].first = static_cast<double>(ranks.empty() ? keyed[k].second : ranks[keyed[k].second]);
    std::sort(keyed.begin() + first, keyed.begin() + last);
    auto low = lows_.col(leaves_ + leaf).setConstant(HUGE_VAL);
    auto high = highs_.col(leaves_ + leaf).setConstant(-HUGE_VAL);
    for (Index k = first; k < last; ++k) {
      rows_[k] = keyed[k].second;
      ranks_[k] = static_cast<Index>(keyed[k].first);
      for (Index c = 0; c < d; ++c) {
        const double value = lane(packs_[(leaf * leaf_groups_ + (k - first) / kLanes) * d + c],
                                  (k - first) % kLanes) = points(rows_[k], c);
        low(c) = std::min(low(c), value);
        high(c) = std::max(high(c), value);
      }
    }
    least_ranks_[leaves_ + leaf] = ranks_[first];
  });
  for (Index node = leaves_ - 1; node > 0; --node) {
    lows_.col(node) = lows_.col(2 * node).cwiseMin(lows_.col(2 * node + 1));
    highs_.col(node) = highs_.col(2 * node).cwiseMax(highs_.col(2 * node + 1));
    least_ranks_[node] = std::min(least_ranks_[2 * node], least_ranks_[2 * node + 1]);
  }
}

double NeighbourTree::distance_to_box(Index node, const Vector& query) const {
  return (lows_.col(node) - query).cwiseMax(query - highs_.col(node)).cwiseMax(0).squaredNorm();
}

void NeighbourTree::visit(Index node, Search& search) const {
  if (least_ranks_[node] >= search.below) return;
  if (node < leaves_) {
    const auto [near, far] =
        std::minmax({std::pair(distance_to_box(2 * node, search.query), 2 * node),
                     std::pair(distance_to_box(2 * node + 1, search.query), 2 * node + 1)});
    if (near.first < search.bound) visit(near.second, search);
    if (far.first < search.bound) visit(far.second, search);
    return;
  }
  const Index d = search.query.size();
  const Index last = start_of(node - leaves_ + 1, leaves_);
  const Pack* group = &packs_[(node - leaves_) * leaf_groups_ * d];
  for (Index k = start_of(node - leaves_, leaves_); k < last && ranks_[k] < search.below;
       k += kLanes, group += d) {
    Pack squared = 0;
    for (Index c = 0; c < d; ++c) squared += (group[c] - search.query(c)) * (group[c] - search.query(c));
    if (!xsimd::any(squared < search.bound)) continue;
    for (Index i = 0; i < std::min(kLanes, last - k); ++i) {
      if (lane(squared, i) < search.bound && ranks_[k + i] < search.below)
        search.found.emplace_back(lane(squared, i), rows_[k + i]);
    }
  }
  if (std::ssize(search.found) >= search.count * (search.bound == HUGE_VAL ? 1 : 2)) search.keep_nearest();
}

void NeighbourTree::search(const Vector& query, Index count, Index below, Found& found) const {
  found.clear();
  Search state{query, count, below, found};
  if (count > 0) visit(1, state);
  if (std::ssize(found) > count) state.keep_nearest();
  std::ranges::sort(found);
}

Indices NeighbourTree::coarse_to_fine() const {
  // Counting with the bits reversed halves every gap in turn.
  const auto size = static_cast<Index>(std::bit_ceil(rows_.size()));
  Indices order;
  order.reserve(rows_.size());
  for (Index i = 0, reversed = 0; i < size; ++i) {
    if (start_of(reversed, size) < start_of(reversed + 1, size))
      order.push_back(rows_[start_of(reversed, size)]);
    for (Index bit = size / 2; bit > 0 && ((reversed ^= bit) & bit) == 0;) bit /= 2;
  }
  return order;
}

}  // namespace gausskit
