#include "gausskit/planning/collision_cost.hpp"

#include <algorithm>

namespace gausskit {
namespace {

/// A link's own parts often pass close by design, so they get this share of the margin.
constexpr float kSelfShare = 0.4F;
/// A direction is pulled back once it has used this share of its tolerance.
constexpr float kFreeTilt = 0.4F;

}  // namespace

class CollisionCost::ContactProbe : public Probe {
 public:
  static constexpr bool kStopsAtGroups = true;

  explicit ContactProbe(CollisionCost& owner)
      : owner_(owner),
        collider_(owner.collider_),
        chain_(collider_.workspace().chain),
        margin_(static_cast<float>(owner.margin_)) {}

  Lanes reach(Index /*part*/) const { return margin_; }
  Lanes pair_reach(Index /*pair*/) const { return kSelfShare * margin_; }

  bool at_obstacle(Index index, const Point& /*centre*/, int shape, const LaneMask& /*near*/) {
    Contact contact{margin_};
    approach(index, collider_.workspace().shapes[shape], contact);
    if (!begin_contact(contact.distance, margin_)) return false;
    pull(chain_.parts[chain_.nodes[index].part].movers, 0, contact.point, contact.normal);
    end_contact(contact.distance, margin_);
    return false;
  }

  bool at_pair(Index index, const Point& /*a*/, const Point& /*b*/, const Lanes& /*squared*/, float /*radii*/,
               Index node_a, Index node_b) {
    const Chain::Pair& pair = chain_.pairs[index];
    Contact contact{kSelfShare * margin_};
    approach(node_a, node_b, contact);
    if (!begin_contact(contact.distance, kSelfShare * margin_)) return false;
    // The normal runs through both centres, so either serves for both.
    pull(chain_.parts[pair.a].movers, pair.shared, contact.point, contact.normal);
    pull(chain_.parts[pair.b].movers, pair.shared, contact.point, contact.normal * Lanes(-1));
    end_contact(contact.distance, kSelfShare * margin_);
    return false;
  }

  bool at_kept(const KeptDirection& kept, const Point& direction, const Lanes& chord) {
    const float metres = margin_ / ((1 - kFreeTilt) * kept.chord);
    const Lanes distance = metres * (kept.chord - chord);
    if (!begin_contact(distance, margin_)) return false;
    const Point torque = direction.cross(broadcast(kept.world)) * (metres / (chord + 1e-20F));
    for (const Index b : kept.mount.movers) {
      if (!chain_.bodies[b].prismatic) add_rate(chain_.bodies[b], collider_.frame(b).z.dot(torque));
    }
    end_contact(distance, margin_);
    return false;
  }

  LaneMask overlapping = no_lanes();

 private:
  /// The nearest so far, in each lane.
  struct Contact {
    Lanes distance;
    Point point = {0, 0, 0}, normal = {0, 0, 0};

    void take(const Lanes& gap, const Point& at, const Point& direction) {
      const LaneMask nearer = gap < distance;
      *this = {xsimd::min(gap, distance), select(nearer, at, point), select(nearer, direction, normal)};
    }
  };

  /// A bound that could gain only a little is not opened.
  bool may_gain(const Lanes& gap, const Contact& contact) const {
    return xsimd::any(gap < contact.distance - 0.05F * margin_);
  }

  void approach(Index index, const Shape& shape, Contact& contact) {
    const Chain::Node& node = chain_.nodes[index];
    const Point& centre = collider_.centre(index);
    const Separation separation =
        shape.separation(centre, xsimd::max(contact.distance + node.radius, Lanes(0)));
    const Lanes gap = separation.distance - node.radius;
    if (node.children == 0) return contact.take(gap, centre, separation.normal);
    for (int c = 0; c < node.children && may_gain(gap, contact); ++c)
      approach(node.first_child + c, shape, contact);
  }

  void approach(Index a, Index b, Contact& contact) {
    const Chain::Node& first = chain_.nodes[a];
    const Chain::Node& second = chain_.nodes[b];
    const Point apart = collider_.centre(a) - collider_.centre(b);
    const Lanes distance = xsimd::sqrt(apart.dot(apart) + 1e-30F);
    const Lanes gap = distance - (first.radius + second.radius + collider_.workspace().self_padding);
    if (first.children + second.children == 0)
      return contact.take(gap, collider_.centre(a), apart * (1 / distance));
    const bool open_first = first.opens_before(second);
    for (int c = 0; c < (open_first ? first : second).children && may_gain(gap, contact); ++c)
      approach(open_first ? first.first_child + c : a, open_first ? b : second.first_child + c, contact);
  }

  bool begin_contact(const Lanes& distance, float margin) {
    if (!xsimd::any(distance < margin)) return false;
    for (Index b = 1; !has_moments_ && b < std::ssize(chain_.bodies); ++b)
      owner_.moments_[b] = collider_.frame(b).origin.cross(collider_.frame(b).z);
    has_moments_ = true;
    for (Index j = 0; j < owner_.joints_; ++j) owner_.jacobian_[j] = 0;
    used_ = 0;
    return true;
  }

  void add_rate(const Chain::Body& body, const Lanes& rate) {
    owner_.jacobian_[body.variable] += body.multiplier * rate;
    used_ = std::max(used_, body.variable + 1);
  }

  /// Adds how fast each variable moves the point along `normal`. For a revolute joint that is
  /// normal · axis × (point - origin) = axis · (point × normal) + normal · (origin × axis).
  void pull(const Indices& movers, Index first_mover, const Point& point, const Point& normal) {
    const Point torque = point.cross(normal);
    for (const Index b : std::span(movers).subspan(first_mover)) {
      const Chain::Body& body = chain_.bodies[b];
      const Point& axis = collider_.frame(b).z;
      add_rate(body, body.prismatic ? axis.dot(normal) : axis.dot(torque) + normal.dot(owner_.moments_[b]));
    }
  }

  void end_contact(const Lanes& distance, float margin) {
    overlapping = overlapping || distance < 0;
    owner_.add_residual(distance - margin, distance < margin, used_);
  }

  CollisionCost& owner_;
  Collider& collider_;
  const Chain& chain_;
  float margin_;
  bool has_moments_ = false;
  /// The variables past this one do not move the contact.
  Index used_ = 0;
};

CollisionCost::CollisionCost(Collider& collider, const GpTrajectory& shape, double margin, double weight)
    : InterpolatedCost(collider, shape, weight),
      margin_(margin),
      moments_(collider.workspace().chain.bodies.size()) {
  add_regular_checks();
}

bool CollisionCost::evaluate(Index /*first*/) {
  ContactProbe probe(*this);
  collider_.visit(probe);
  return xsimd::any(probe.overlapping);
}

}  // namespace gausskit
