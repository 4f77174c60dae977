#pragma once

#include <Eigen/Core>

#include <iterator>
#include <numeric>
#include <string>
#include <vector>

namespace gausskit {

using Index = Eigen::Index;
using Vector = Eigen::VectorXd;
using Matrix = Eigen::MatrixXd;
using MatrixRef = Eigen::Ref<Matrix>;
using MatrixView = Eigen::Ref<const Matrix>;
using Indices = std::vector<Index>;
using Names = std::vector<std::string>;

/// 0, 1, ... count - 1.
inline Indices first_indices(Index count) {
  Indices indices(count);
  std::iota(indices.begin(), indices.end(), 0);
  return indices;
}

/// How many blocks of `width` cover `count` items.
constexpr Index block_count(Index count, Index width) { return (count + width - 1) / width; }

}  // namespace gausskit
