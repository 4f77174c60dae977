#include "gausskit/base/random.hpp"

#include "gausskit/base/parallel.hpp"

namespace gausskit {

// The odd multiplier (2^64 over the golden ratio) keeps (seed, stream) apart from (seed + 1, stream - 1).
Random::Random(std::uint64_t seed, std::uint64_t stream) : engine_(seed * 0x9E3779B97F4A7C15U + stream) {}

Matrix Random::normals(Index rows, Index columns) {
  Matrix values(rows, columns);
  for (Index i = 0; i < values.size(); ++i) values(i) = normal();
  return values;
}

Indices Random::permutation(Index count) {
  Indices order = first_indices(count);
  for (Index i = count - 1; i > 0; --i) std::swap(order[i], order[below(i + 1)]);
  return order;
}

Indices Random::choose(Index count, Index most) {
  Indices chosen = permutation(count);
  chosen.resize(std::min(count, most));
  return chosen;
}

Matrix normal_columns(Index rows, Index columns, std::uint64_t seed, std::uint64_t first_stream) {
  Matrix values(rows, columns);
  parallel_for(columns, [&](Index j) { values.col(j) = Random(seed, first_stream + j).normals(rows); });
  return values;
}

}  // namespace gausskit
