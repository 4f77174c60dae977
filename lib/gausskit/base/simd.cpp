#include "gausskit/base/simd.hpp"

#include <algorithm>

namespace gausskit {

PackedPoints::PackedPoints(const MatrixView& points)
    : groups_(block_count(points.rows(), kLanes)), columns_(points.cols()), packs_(groups_ * columns_) {
  auto* lanes = reinterpret_cast<double*>(packs_.data());
  for (Index first = 0; first < points.rows(); first += kLanes) {
    for (Index c = 0; c < columns_; ++c) {
      for (Index i = first; i < first + kLanes; ++i) *lanes++ = points(std::min(i, points.rows() - 1), c);
    }
  }
}

}  // namespace gausskit
