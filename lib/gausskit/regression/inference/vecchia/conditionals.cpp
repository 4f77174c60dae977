#include "gausskit/regression/inference/vecchia/conditionals.hpp"

#include <algorithm>

#include "gausskit/base/parallel.hpp"

namespace gausskit {
namespace {

/// Enough rows to pay for making a block.
Index task_rows(const NeighbourLists& lists) { return std::clamp<Index>(lists.size() / (32 * kLanes), 4, 128) * kLanes; }

}  // namespace

NeighbourLists::NeighbourLists(const NeighbourTree& tree, const Matrix& queries, Indices rows, Index count,
                               const std::function<Index(Index)>& below, bool skip_self)
    : rows_(std::move(rows)), most_(count), members_(size() * count + 1), counts_(size()) {
  parallel_blocks(size(), 128, [&](Index first, Index block) {
    NeighbourTree::Found found;
    Vector query;
    for (Index i = first; i < first + block; ++i) {
      query = queries.row(rows_[i]);
      tree.search(query, count + (skip_self ? 1 : 0), below(rows_[i]), found);
      for (const auto& neighbour : found) {
        if (counts_[i] < count && !(skip_self && neighbour.second == rows_[i])) members_[i * count + counts_[i]++] = static_cast<int>(neighbour.second);
      }
    }
  });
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

Matrix neighbour_weights(const LocalData& data, const Matrix& points, const NeighbourLists& lists, Vector& variances) {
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
