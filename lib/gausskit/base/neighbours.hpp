#pragma once

#include "gausskit/base/simd.hpp"

namespace gausskit {

/// A k-d tree whose leaves are scanned in SIMD lanes, so that it degrades to a fast linear scan in many
/// dimensions. Each point has a rank, and a search can be limited to the lower ranks.
class NeighbourTree {
 public:
  /// Squared distance and row.
  using Found = std::vector<std::pair<double, Index>>;

  /// One point per row. Without `ranks`, a row's rank is its number.
  explicit NeighbourTree(const Matrix& points, const Indices& ranks = {});

  /// The `count` nearest among the points of rank below `below`, or all of them; the nearest first.
  void search(const Vector& query, Index count, Index below, Found& found) const;

  /// All rows, near ones together.
  const Indices& rows() const { return rows_; }
  /// All rows from coarse to fine: each beginning of the list is spread over the whole set. Like the
  /// maximin ordering, it lets a few neighbours stand for both near and distant points.
  Indices coarse_to_fine() const;

 private:
  struct Search;
  void visit(Index node, Search& search) const;
  double distance_to_box(Index node, const Vector& query) const;
  /// Node i has the children 2i and 2i + 1, and the leaves are the nodes from leaves_ on.
  Index start_of(Index place, Index of) const { return place * std::ssize(rows_) / of; }

  Index leaves_, leaf_groups_;
  /// In the order of the leaves, and by rank within each.
  Indices rows_, ranks_;
  std::vector<Pack> packs_;
  /// Per node.
  Matrix lows_, highs_;
  Indices least_ranks_;
};

}  // namespace gausskit
