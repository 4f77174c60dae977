#pragma once

#include <cstdint>
#include <random>

#include "gausskit/base/types.hpp"

namespace gausskit {

/// A seeded stream of random numbers. Each draw, problem or fold takes its own `stream`,
/// so that it does not depend on the others or on the thread that runs it.
class Random {
 public:
  explicit Random(std::uint64_t seed, std::uint64_t stream = 0);

  /// In [0, 1).
  double uniform() { return static_cast<double>(engine_() >> 11) * 0x1p-53; }
  double normal() { return normal_(engine_); }
  /// In [0, count).
  Index below(Index count) { return static_cast<Index>(uniform() * static_cast<double>(count)); }
  Matrix normals(Index rows, Index columns = 1);
  Indices permutation(Index count);
  /// The first `most` of a permutation.
  Indices choose(Index count, Index most);

 private:
  std::mt19937_64 engine_;
  std::normal_distribution<double> normal_;
};

/// Standard normals whose column j comes from stream `first_stream + j`.
Matrix normal_columns(Index rows, Index columns, std::uint64_t seed, std::uint64_t first_stream = 0);

}  // namespace gausskit
