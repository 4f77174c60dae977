#include "gausskit/regression/learning/periodogram.hpp"

#include <unsupported/Eigen/FFT>

#include <algorithm>
#include <bit>
#include <cmath>

#include "gausskit/base/statistics.hpp"
#include "gausskit/regression/inference/mean_estimate.hpp"

namespace gausskit {
namespace {

/// Frequencies per cycle over the span.
constexpr Index kOversampling = 8;

/// The most cycles over the span that the closer rows can show: uneven times see past their mean
/// spacing. Positions lie in [0, 1].
double most_cycles(const Vector& positions) {
  const auto [gap, count] = gap_quantile(positions, 0.05);
  return std::clamp(0.5 / gap, 2.0, std::min(1e5, 10.0 * static_cast<double>(count)));
}

/// |Σ vⱼ exp(-2πi f xⱼ)|² at f = k / kOversampling, by spreading the values on a grid and one FFT.
Vector power_spectrum(const Vector& positions, const Vector& values, double cycles) {
  const auto cells = static_cast<Index>(std::bit_ceil(static_cast<size_t>(5 * cycles)));
  Vector grid = Vector::Zero(kOversampling * cells);
  for (Index i = 0; i < positions.size(); ++i) {
    const double place = positions(i) * static_cast<double>(cells);
    const auto cell = static_cast<Index>(place);
    const double beyond = place - static_cast<double>(cell);
    grid(cell) += (1 - beyond) * values(i);
    grid(cell + 1) += beyond * values(i);
  }
  Eigen::VectorXcd spectrum;
  Eigen::FFT<double>().fwd(spectrum, grid);
  return spectrum.head(static_cast<Index>(cycles * kOversampling) + 2).cwiseAbs2();
}

/// The median power in each octave of frequency, for each frequency in it.
Vector background_power(const Vector& power) {
  Vector background(power.size());
  for (Index first = 0; first < power.size();) {
    const Index count = std::min(std::max(first, 8 * kOversampling), power.size() - first);
    background.segment(first, count).setConstant(median(power.segment(first, count)));
    first += count;
  }
  return background;
}

}  // namespace

std::vector<double> candidate_periods(const Vector& positions, const Vector& values) {
  const double span = positions.maxCoeff() - positions.minCoeff();
  if (span == 0) return {1};
  const Vector unit = (positions.array() - positions.minCoeff()) / span;
  Matrix cubic = Matrix::Ones(unit.size(), 4);
  for (Index j = 1; j < 4; ++j) cubic.col(j) = cubic.col(j - 1).array() * (2 * unit.array() - 1);
  const Vector detrended = values - cubic * MeanEstimate::from_whitened(cubic, values).coefficients();
  const Vector power = power_spectrum(unit, detrended, most_cycles(unit));

  Indices peaks;
  for (Index k = kOversampling; k + 1 < power.size(); ++k) {
    if (power(k) > power(k - 1) && power(k) >= power(k + 1)) peaks.push_back(k);
  }
  std::vector<double> periods;
  const auto add = [&](double period) {
    const auto same = [&](double other) { return std::abs(span / other - span / period) < 0.5; };
    if (period <= span && std::ranges::none_of(periods, same)) periods.push_back(period);
  };
  const auto add_highest = [&](const Vector& height) {
    std::ranges::stable_sort(peaks, std::greater(), [&](Index k) { return height(k); });
    for (Index rank = 0; rank < std::min<Index>(2, std::ssize(peaks)); ++rank) {
      const Index k = peaks[rank];  // The top of the parabola through its three points.
      const double shift = 0.5 * (power(k - 1) - power(k + 1)) / (power(k - 1) - 2 * power(k) + power(k + 1));
      add(span * kOversampling / (static_cast<double>(k) + shift));
    }
  };
  add_highest(power);
  // Slow drift has the most power, but a cycle stands out from the frequencies round it.
  add_highest(power.cwiseQuotient(background_power(power).cwiseMax(1e-12 * power.maxCoeff())));
  if (periods.empty()) return {span / 2};
  // The strongest line may be a harmonic.
  add(2 * periods[0]);
  add(3 * periods[0]);
  add(span / 1.5);
  return periods;
}

}  // namespace gausskit
