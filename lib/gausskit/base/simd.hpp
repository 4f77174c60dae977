#pragma once

#include <xsimd/xsimd.hpp>

#include <array>
#include <bit>
#include <cstdint>

#include "gausskit/base/types.hpp"

namespace gausskit {

/// As many doubles as one SIMD register holds.
using Pack = xsimd::batch<double>;
constexpr Index kLanes = Pack::size;

inline double& lane(Pack& pack, Index i) { return reinterpret_cast<double*>(&pack)[i]; }
inline double lane(const Pack& pack, Index i) { return reinterpret_cast<const double*>(&pack)[i]; }

/// The sum of a pack's lanes.
inline double lane_sum(const Pack& pack) {
  Eigen::Array<double, kLanes, 1> lanes;
  pack.store_unaligned(lanes.data());
  return lanes.sum();
}

/// 1 in the first `count` lanes and 0 in the rest.
inline Pack leading_lanes(Index count) {
  alignas(64) static constexpr std::array<double, 8> kPlaces = {0, 1, 2, 3, 4, 5, 6, 7};
  return xsimd::select(Pack::load_aligned(kPlaces.data()) < static_cast<double>(count), Pack(1), Pack(0));
}

/// Points in groups of kLanes, each group one pack per column. The last point fills the last group.
class PackedPoints {
 public:
  explicit PackedPoints(const MatrixView& points);

  Index group_count() const { return groups_; }
  const Pack* group(Index g) const { return packs_.data() + g * columns_; }

 private:
  Index groups_;
  Index columns_;
  std::vector<Pack> packs_;
};

/// exp(-x) for x >= 0, to two ulps, and 0 below 1e-300. Covariances need none of the division and
/// special cases of xsimd::exp, which take a third of a prediction's time.
inline Pack exp_minus(const Pack& x) {
  // x = r - k ln 2. Adding 1.5 × 2^52 rounds k and leaves it, biased, in the low bits.
  constexpr double shifter = 0x1.8p52 + 1023;
  const Pack shifted = xsimd::fma(x, Pack(-1.4426950408889634), Pack(shifter));
  const Pack k = shifted - shifter;
  const Pack r = xsimd::fma(k, Pack(-0x1.ef35793c7673p-45), xsimd::fms(k, Pack(-0x1.62e42fefa38p-1), x));
  // The Taylor series to r^12, its even and odd powers side by side.
  const Pack r2 = r * r;
  Pack even = xsimd::fma(r2, Pack(1.0 / 479001600), Pack(1.0 / 3628800));
  Pack odd = xsimd::fma(r2, Pack(1.0 / 39916800), Pack(1.0 / 362880));
  even = xsimd::fma(xsimd::fma(even, r2, Pack(1.0 / 40320)), r2, Pack(1.0 / 720));
  odd = xsimd::fma(xsimd::fma(odd, r2, Pack(1.0 / 5040)), r2, Pack(1.0 / 120));
  even = xsimd::fma(xsimd::fma(even, r2, Pack(1.0 / 24)), r2, Pack(0.5));
  odd = xsimd::fma(odd, r2, Pack(1.0 / 6));
  const Pack series = 1 + xsimd::fma(xsimd::fma(odd, r, even), r2, r);
  using Bits = xsimd::batch<std::uint64_t>;
  const Pack power = std::bit_cast<Pack>(std::bit_cast<Bits>(shifted) << 52);
  return xsimd::select(x < 690, series * power, Pack(0));
}

}  // namespace gausskit
