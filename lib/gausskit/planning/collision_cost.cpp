#include "gausskit/planning/collision_cost.hpp"

#include <algorithm>

namespace gausskit {
namespace {

/// A link's own parts often pass close by design, so they get this share of the margin.
constexpr float kSelfShare = 0.4F;

template <class Weights>
Weights position_weights(Index order, double t) {
  Weights weights = Weights::Zero();
  weights.head(2 * order) = GaussMarkov(order).interpolation(t, 1).row(0);
  return weights;
}

}  // namespace

class CollisionCost::ContactProbe : public Probe {
 public:
  explicit ContactProbe(CollisionCost& owner)
      : owner_(owner),
        chain_(owner.collider_.workspace().chain),
        margin_(static_cast<float>(owner.margin_)) {}

  Lanes reach(Index /*part*/) const { return margin_; }
  Lanes pair_reach(Index /*pair*/) const { return kSelfShare * margin_; }

  bool at_obstacle(Index index, const Point& centre, int shape, const LaneMask& /*near*/) {
    const Chain::Node& node = chain_.nodes[index];
    const Separation separation = owner_.collider_.workspace().shapes[shape].separation(centre);
    begin_contact();
    pull(chain_.parts[node.part], 0, centre, separation.normal);
    end_contact(separation.distance - node.radius, margin_);
    return false;
  }

  bool at_pair(Index index, const Point& a, const Point& b, const Lanes& squared, float radii,
               Index /*node_a*/, Index /*node_b*/) {
    const Chain::Pair& pair = chain_.pairs[index];
    const Lanes distance = xsimd::sqrt(squared + 1e-30F);
    const Point normal = (a - b) * (1 / distance);
    begin_contact();
    pull(chain_.parts[pair.a], pair.shared, a, normal);
    pull(chain_.parts[pair.b], pair.shared, b, normal * Lanes(-1));
    end_contact(distance - radii, kSelfShare * margin_);
    return false;
  }

  Lanes squares = 0;
  LaneMask overlapping = no_lanes();
  bool any = false;

 private:
  void begin_contact() {
    if (!std::exchange(any, true)) {
      std::ranges::fill(owner_.sums_, Lanes(0));
      for (Index b = 1; b < std::ssize(chain_.bodies); ++b)
        owner_.moments_[b] = owner_.collider_.frame(b).origin.cross(owner_.collider_.frame(b).z);
    }
    for (Index j = 0; j < owner_.joints_; ++j) owner_.jacobian_[j] = 0;
    used_ = 0;
  }

  /// Adds how fast each variable moves the point along `normal`. For a revolute joint that is
  /// normal · axis × (point - origin) = axis · (point × normal) + normal · (origin × axis).
  void pull(const Chain::Part& part, Index first_mover, const Point& point, const Point& normal) {
    const Point torque = point.cross(normal);
    for (Index i = first_mover; i < std::ssize(part.movers); ++i) {
      const Index b = part.movers[i];
      const Chain::Body& body = chain_.bodies[b];
      const Point& axis = owner_.collider_.frame(b).z;
      owner_.jacobian_[body.variable] +=
          body.multiplier *
          (body.prismatic ? axis.dot(normal) : axis.dot(torque) + normal.dot(owner_.moments_[b]));
      used_ = std::max(used_, body.variable + 1);
    }
  }

  void end_contact(const Lanes& distance, float margin) {
    const Lanes hinge = xsimd::max(margin - distance, Lanes(0));
    const LaneMask active = hinge > 0;
    squares += hinge * hinge;
    overlapping = overlapping || distance < 0;
    const Lanes* const jacobian = owner_.jacobian_.data();
    Lanes* const gradient = owner_.sums_.data();
    Lanes* triangle = gradient + owner_.joints_;
    for (Index i = 0; i < used_; ++i) {
      const Lanes row = xsimd::select(active, jacobian[i], Lanes(0));
      gradient[i] -= row * hinge;
      for (Index j = 0; j <= i; ++j) *triangle++ += row * jacobian[j];
    }
  }

  CollisionCost& owner_;
  const Chain& chain_;
  float margin_;
  /// The variables past this one do not move the contact.
  Index used_ = 0;
};

CollisionCost::CollisionCost(Collider& collider, const GpTrajectory& shape, double margin, double weight)
    : collider_(collider),
      order_(shape.order),
      joints_(shape.joints()),
      margin_(margin),
      weight_(weight),
      sums_(joints_ * (joints_ + 3) / 2),
      jacobian_(joints_),
      moments_(collider.workspace().chain.bodies.size()),
      pooled_(Matrix::Zero(joints_ * (joints_ + 1) / 2, order_ * (2 * order_ + 1))),
      triangle_(pooled_.rows()) {
  using Weights = decltype(Check::weights);
  static const auto regular = [] {
    std::array<std::array<Weights, kChecksPerInterval>, GaussMarkov::kMostOrder + 1> table;
    for (Index order = 2; order <= GaussMarkov::kMostOrder; ++order) {
      for (Index k = 0; k < kChecksPerInterval; ++k)
        table[order][k] = position_weights<Weights>(order, static_cast<double>(k) / kChecksPerInterval);
    }
    return table;
  }();
  checks_.reserve(shape.intervals() * kChecksPerInterval);
  for (Index i = 0; i < shape.intervals(); ++i) {
    for (Index k = i == 0 ? 1 : 0; k < kChecksPerInterval; ++k) checks_.push_back({i, regular[order_][k]});
  }
}

void CollisionCost::watch(double s) {
  const Index interval = std::min(static_cast<Index>(s), checks_.back().interval);
  checks_.insert(
      std::ranges::upper_bound(checks_, interval, {}, &Check::interval),
      {interval, position_weights<decltype(Check::weights)>(order_, s - static_cast<double>(interval))});
}

void CollisionCost::set(double margin, double weight) {
  margin_ = margin;
  weight_ = weight;
}

void CollisionCost::add_to(Linearization& sum, const GpTrajectory& trajectory) {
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
    ContactProbe probe(*this);
    collider_.visit(probe);
    if (!probe.any) continue;
    sum.violated = sum.violated || xsimd::any(probe.overlapping);
    const auto squares = lane_values(probe.squares);
    for (Index lane = 0; lane < count; ++lane) {
      if (squares(lane) == 0) continue;
      sum.cost += 0.5 * weight_ * squares(lane);
      add_lane(checks_[first + lane], lane, sum);
    }
  }
  flush_interval(sum);
}

void CollisionCost::add_lane(const Check& check, Index lane, Linearization& sum) {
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

void CollisionCost::flush_interval(Linearization& sum) {
  if (pooled_interval_ < 0) return;
  const Index last = sum.gradient.cols() - 1;
  for (Index a = 0, column = 0; a < 2 * order_; ++a) {
    for (Index b = 0; b <= a; ++b, ++column) {
      const Index row_state = pooled_interval_ + a / order_;
      const Index column_state = pooled_interval_ + b / order_;
      if (column_state == 0 || row_state == last) continue;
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
