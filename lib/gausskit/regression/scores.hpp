#pragma once

#include "gausskit/regression/prediction.hpp"

namespace gausskit {

/// Sums over rows, from which every score follows. Parts add up.
class Scores {
 public:
  /// Rows whose actual value is NaN, or has no logarithm that is needed, are left out. Coverage is of the
  /// interval at `level`.
  void add(const Prediction& prediction, const Vector& actual, double level);
  void add(const Scores& other) { sums_ += other.sums_; }

  Index rows() const { return static_cast<Index>(sums_(kRows)); }
  double rmse() const { return std::sqrt(average(kSquared)); }
  double mae() const { return average(kAbsolute); }
  /// Negative log predictive density.
  double nlpd() const { return average(kSurprise); }
  /// Continuous ranked probability score.
  double crps() const { return average(kRanked); }
  double coverage() const { return average(kCovered); }

  // Of a classifier.
  double accuracy() const { return average(kCovered); }
  double log_loss() const { return average(kSurprise); }
  double brier() const { return average(kSquared); }

 private:
  enum Sum { kRows, kSquared, kAbsolute, kSurprise, kRanked, kCovered, kSumCount };
  double average(Sum sum) const { return sums_(sum) / sums_(kRows); }

  Vector sums_ = Vector::Zero(kSumCount);
};

}  // namespace gausskit
