#include "gausskit/planning/interpolated_cost.hpp"

#include <algorithm>

namespace gausskit {
namespace {

template <class Weights>
Weights position_weights(Index order, double t) {
  Weights weights = Weights::Zero();
  weights.head(2 * order) = GaussMarkov(order).interpolation(t, 1).row(0);
  return weights;
}

}  // namespace

InterpolatedCost::InterpolatedCost(Collider& collider, const GpTrajectory& shape, double weight)
    : collider_(collider),
      joints_(shape.joints()),
      jacobian_(joints_),
      order_(shape.order),
      intervals_(shape.intervals()),
      weight_(weight),
      sums_(joints_ * (joints_ + 3) / 2),
      pooled_(Matrix::Zero(joints_ * (joints_ + 1) / 2, order_ * (2 * order_ + 1))),
      triangle_(pooled_.rows()) {}

void InterpolatedCost::add_regular_checks() {
  using Weights = decltype(Check::weights);
  static const auto regular = [] {
    std::array<std::array<Weights, kRegularChecks>, GaussMarkov::kMostOrder + 1> table;
    for (Index order = 2; order <= GaussMarkov::kMostOrder; ++order) {
      for (Index k = 0; k < kRegularChecks; ++k)
        table[order][k] = position_weights<Weights>(order, static_cast<double>(k) / kRegularChecks);
    }
    return table;
  }();
  checks_.reserve(intervals_ * kRegularChecks);
  for (Index i = 0; i < intervals_; ++i) {
    for (Index k = i == 0 ? 1 : 0; k < kRegularChecks; ++k) checks_.push_back({i, regular[order_][k]});
  }
}

void InterpolatedCost::add_check(double s) {
  const Index interval = std::min(static_cast<Index>(s), intervals_ - 1);
  checks_.insert(
      std::ranges::upper_bound(checks_, interval, {}, &Check::interval),
      {interval, position_weights<decltype(Check::weights)>(order_, s - static_cast<double>(interval))});
}

void InterpolatedCost::add_to(Linearization& sum, const GpTrajectory& trajectory) {
  for (Index first = 0; first < std::ssize(checks_); first += kFloatLanes) {
    const Index count = std::min(kFloatLanes, std::ssize(checks_) - first);
    for (Index lane = 0; lane < kFloatLanes; ++lane) {
      const Check& check = checks_[first + std::min(lane, count - 1)];
      const double* states = &trajectory.states(0, check.interval);
      for (Index j = 0; j < joints_; ++j) {
        double position = 0;
        for (Index a = 0; a < 2 * order_; ++a) position += check.weights(a) * states[a * joints_ + j];
        collider_.value(j, lane) = static_cast<float>(position);
      }
    }
    collider_.place();
    any_ = false;
    squares_ = 0;
    sum.violated = evaluate(first) || sum.violated;
    const auto squares = lane_values(squares_);
    for (Index lane = 0; lane < count; ++lane) {
      if (squares(lane) == 0) continue;
      sum.cost += 0.5 * weight_ * squares(lane);
      add_lane(checks_[first + lane], lane, sum);
    }
  }
  flush_interval(sum);
}

void InterpolatedCost::add_lane(const Check& check, Index lane, Linearization& sum) {
  if (check.interval != pooled_interval_) flush_interval(sum);
  pooled_interval_ = check.interval;
  const float* values = reinterpret_cast<const float*>(sums_.data()) + lane;
  for (Index t = 0; t < triangle_.size(); ++t) triangle_(t) = weight_ * values[(joints_ + t) * kFloatLanes];
  double* gradient = &sum.gradient(0, check.interval);
  for (Index a = 0, column = 0; a < 2 * order_; ++a) {
    for (Index j = 0; j < joints_; ++j) *gradient++ += weight_ * check.weights(a) * values[j * kFloatLanes];
    for (Index b = 0; b <= a; ++b) pooled_.col(column++) += (check.weights(a) * check.weights(b)) * triangle_;
  }
}

void InterpolatedCost::flush_interval(Linearization& sum) {
  if (pooled_interval_ < 0) return;
  for (Index a = 0, column = 0; a < 2 * order_; ++a) {
    for (Index b = 0; b <= a; ++b, ++column) {
      const Index row_state = pooled_interval_ + a / order_;
      const Index column_state = pooled_interval_ + b / order_;
      if (column_state == 0 || row_state > sum.free_states) continue;
      auto whole = row_state == column_state ? sum.curvature.diagonal(column_state - 1)
                                             : sum.curvature.below(column_state - 1);
      auto block = whole.block((a % order_) * joints_, (b % order_) * joints_, joints_, joints_);
      const double* value = &pooled_(0, column);
      for (Index i = 0; i < joints_; ++i) {
        for (Index j = 0; j < i; ++j, ++value) {
          block(i, j) += *value;
          block(j, i) += *value;
        }
        block(i, i) += *value++;
      }
    }
  }
  pooled_.setZero();
  pooled_interval_ = -1;
}

}  // namespace gausskit
