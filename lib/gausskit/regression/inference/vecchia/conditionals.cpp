#include "gausskit/regression/inference/vecchia/conditionals.hpp"

#include <algorithm>

#include "gausskit/base/parallel.hpp"

namespace gausskit {
namespace {

/// Enough rows to pay for making a block.
Index task_rows(const NeighbourLists& lists) {
  return std::clamp<Index>(lists.size() / (32 * kLanes), 4, 128) * kLanes;
}

}  // namespace

NeighbourLists::NeighbourLists(
    Indices rows, Index most,
    const std::function<void(Index, NeighbourTree::Found&, std::vector<int>&)>& find)
    : rows_(std::move(rows)), most_(most), members_(size() * most + 1), counts_(size()) {
  parallel_blocks(size(), 128, [&](Index first, Index count) {
    NeighbourTree::Found found;
    std::vector<int> members;
    for (Index i = first; i < first + count; ++i) {
      members.clear();
      find(rows_[i], found, members);
      std::ranges::copy(members, &members_[i * most]);
      counts_[i] = static_cast<int>(members.size());
    }
  });
}

NeighbourLists earlier_neighbours(const Matrix& points, const Indices& ranks, Indices rows, Index count) {
  const NeighbourTree tree(points, ranks);
  return {std::move(rows), count, [&](Index row, NeighbourTree::Found& found, std::vector<int>& members) {
            tree.search(points.row(row), count, ranks[row], found);
            for (const auto& neighbour : found) members.push_back(static_cast<int>(neighbour.second));
          }};
}

Index conditioning_tasks(const NeighbourLists& lists) { return block_count(lists.size(), task_rows(lists)); }

void for_each_conditioned(const LocalData& data, const Matrix& points, const NeighbourLists& lists,
                          const std::function<void(LocalBlock&, Index, Index, Index)>& visit) {
  parallel_blocks(lists.size(), task_rows(lists), [&](Index start, Index rows) {
    LocalBlock block(data.kernel, data.inputs, data.noise, data.values, lists.most());
    for (Index first = start; first < start + rows; first += kLanes) {
      const Index count = std::min(kLanes, start + rows - first);
      for (Index at = 0; at < kLanes; ++at) {
        const Index i = first + std::min(at, count - 1);
        block.set_lane(at, points, lists.rows()[i], lists[i]);
      }
      block.condition();
      visit(block, first, count, start / task_rows(lists));
    }
  });
}

Matrix neighbour_weights(const LocalData& data, const Matrix& points, const NeighbourLists& lists,
                         Vector& variances) {
  Matrix all(lists.most(), lists.size());
  variances.resize(lists.size());
  for_each_conditioned(data, points, lists, [&](LocalBlock& block, Index first, Index count, Index /*task*/) {
    const std::vector<Pack>& weights = block.weights();
    for (Index at = 0; at < count; ++at) {
      for (Index k = 0; k < lists.most(); ++k) all(k, first + at) = lane(weights[k], at);
      variances(first + at) = std::max(lane(block.variance(), at), 0.0);
    }
  });
  return all;
}

Indices ranks_in(const Indices& order) {
  Indices ranks(order.size());
  for (Index i = 0; i < std::ssize(order); ++i) ranks[order[i]] = i;
  return ranks;
}

}  // namespace gausskit
