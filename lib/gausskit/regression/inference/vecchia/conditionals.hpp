#pragma once

#include <functional>

#include "gausskit/regression/inference/vecchia/local_block.hpp"
#include "gausskit/regression/kernels/embedding.hpp"

namespace gausskit {

/// For each of some points, its neighbours among the rows of a table.
class NeighbourLists {
 public:
  NeighbourLists() = default;
  /// find(row, room for a search, members) adds up to `most` members.
  NeighbourLists(Indices rows, Index most,
                 const std::function<void(Index, NeighbourTree::Found&, std::vector<int>&)>& find);

  /// Of the points.
  const Indices& rows() const { return rows_; }
  Index size() const { return std::ssize(rows_); }
  Index most() const { return most_; }
  std::span<const int> operator[](Index i) const {
    return {&members_[i * most_], static_cast<size_t>(counts_[i])};
  }

 private:
  Indices rows_;
  Index most_ = 0;
  std::vector<int> members_, counts_;
};

/// For each of `rows`, its nearest among the points of lower rank.
NeighbourLists earlier_neighbours(const Matrix& points, const Indices& ranks, Indices rows, Index count);

/// What a LocalBlock is made from.
struct LocalData {
  const Kernel& kernel;
  const Matrix& inputs;
  const Vector& noise;
  const Matrix& values;
};

/// How many tasks for_each_conditioned() makes.
Index conditioning_tasks(const NeighbourLists& lists);

/// Conditions each listed row of `points` on its neighbours, on all threads, and calls
/// visit(block, first, count, task) for each kLanes of them. Spare lanes repeat the last.
void for_each_conditioned(const LocalData& data, const Matrix& points, const NeighbourLists& lists,
                          const std::function<void(LocalBlock&, Index, Index, Index)>& visit);

/// The same, for the weights of the neighbours: one column per listed row. `variances` gets what is left.
Matrix neighbour_weights(const LocalData& data, const Matrix& points, const NeighbourLists& lists,
                         Vector& variances);

/// Each row's place in `order`.
Indices ranks_in(const Indices& order);

}  // namespace gausskit
