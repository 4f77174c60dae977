#pragma once

#include <span>

#include "gausskit/robot/workspace.hpp"

namespace gausskit {

/// What Collider::visit() asks and tells. A probe hides the members that it needs to change.
struct Probe {
  static constexpr bool kSeesObstacles = true;
  static constexpr bool kSeesPairs = true;
  /// Whether it takes a group of spheres as if that were one of the robot's own.
  static constexpr bool kStopsAtGroups = false;

  /// How far beyond their radii the part's spheres, or the pair's, count as near.
  static Lanes reach(Index /*part*/) { return 0; }
  static Lanes pair_reach(Index /*pair*/) { return 0; }
  /// Those of the near lanes that still matter.
  static LaneMask relevant(const LaneMask& near) { return near; }
  /// One of the robot's own spheres is near a shape, or near another. True ends the visit.
  static bool at_obstacle(Index /*node*/, const Point& /*centre*/, int /*shape*/, const LaneMask& /*near*/) {
    return true;
  }
  static bool at_pair(Index /*pair*/, const Point& /*a*/, const Point& /*b*/,
                      const Lanes& /*squared_distance*/, float /*radii*/, Index /*node_a*/,
                      Index /*node_b*/) {
    return true;
  }
  /// Every direction that is to be kept, with how far it is from the world's.
  static bool at_kept(const KeptDirection& kept, const Point& /*direction*/, const Lanes& chord) {
    return xsimd::any(chord > kept.chord);
  }
};

/// Forward kinematics, and the descent through the sphere trees, for one batch of configurations at a
/// time. It allocates only when it is made. One per thread.
class Collider {
 public:
  explicit Collider(const Workspace& workspace);

  const Workspace& workspace() const { return workspace_; }
  Lanes& variable(Index j) { return variables_[j]; }
  float& value(Index j, Index lane) { return reinterpret_cast<float*>(&variables_[j])[lane]; }
  /// Moves the bodies to the variables.
  void place();
  /// The same configuration in every lane, placed.
  void set_all(const Vector& configuration);
  /// Within the workspace's bounds.
  Vector configuration(Index lane);
  const LaneFrame& frame(Index body) const { return frames_[body]; }

  const Point& centre(Index node) {
    if (stamps_[node] != stamp_) {
      stamps_[node] = stamp_;
      centres_[node] = frames_[nodes_[node].body].apply(nodes_[node].centre);
    }
    return centres_[node];
  }

  /// Shows the probe every sphere that is near something; true if it ended the visit.
  /// Only with `everything` does that include what no variable can change or bring near.
  template <class P>
  bool visit(P& probe, bool everything = false) {
    const Chain& chain = workspace_.chain;
    for (const KeptDirection& kept : workspace_.kept) {
      const Point direction = frames_[kept.mount.body()].rotate(kept.local);
      const Point apart = direction - broadcast(kept.world);
      if (probe.at_kept(kept, direction, xsimd::sqrt(apart.dot(apart)))) return true;
    }
    for (Index p = 0; P::kSeesObstacles && p < std::ssize(chain.parts); ++p) {
      const std::vector<int>& shapes = everything ? workspace_.every_shape : workspace_.reachable[p];
      if (!shapes.empty() && visit_node(probe, chain.parts[p].root, probe.reach(p), shapes, near_.data()))
        return true;
    }
    for (Index i = 0; P::kSeesPairs && i < std::ssize(chain.pairs); ++i) {
      const Chain::Pair& pair = chain.pairs[i];
      if (pair.rigid && !everything) continue;
      const Lanes reach = probe.pair_reach(i) + workspace_.self_padding;
      const Index a = chain.parts[pair.a].root;
      const Index b = chain.parts[pair.b].root;
      if (are_near(probe, a, b, reach) && visit_pair(probe, i, a, b, reach)) return true;
    }
    return false;
  }

 private:
  template <class P>
  static bool ends_at(const Chain::Node& node) {
    return node.children == 0 || (P::kStopsAtGroups && node.is_group);
  }

  /// `near` is room for the shapes that this node passes on to its children.
  template <class P>
  bool visit_node(P& probe, Index index, const Lanes& reach, std::span<const int> shapes, int* near) {
    const Chain::Node& node = nodes_[index];
    const Point at = centre(index);
    const Lanes radius = reach + node.radius;
    const Shape* const all = workspace_.shapes.data();
    if (ends_at<P>(node)) {
      for (const int s : shapes) {
        const LaneMask lanes = probe.relevant(all[s].within(at, radius, P::kStopsAtGroups));
        if (xsimd::any(lanes) && probe.at_obstacle(index, at, s, lanes)) return true;
      }
      return false;
    }
    size_t count = 0;
    for (const int s : shapes) {
      near[count] = s;
      count += xsimd::any(probe.relevant(all[s].within(at, radius, true))) ? 1 : 0;
    }
    for (int c = 0; count > 0 && c < node.children; ++c) {
      if (visit_node(probe, node.first_child + c, reach, {near, count}, near + count)) return true;
    }
    return false;
  }

  template <class P>
  [[gnu::always_inline]] bool are_near(P& probe, Index a, Index b, const Lanes& reach) {
    const Point gap = centre(a) - centre(b);
    const Lanes limit = reach + (nodes_[a].radius + nodes_[b].radius);
    return xsimd::any(probe.relevant(gap.dot(gap) <= limit * limit));
  }

  /// For nodes that are near: opens the larger.
  template <class P>
  bool visit_pair(P& probe, Index pair, Index a, Index b, const Lanes& reach) {
    const Chain::Node& first = nodes_[a];
    const Chain::Node& second = nodes_[b];
    if (ends_at<P>(first) && ends_at<P>(second)) {
      const Point gap = centres_[a] - centres_[b];
      return probe.at_pair(pair, centres_[a], centres_[b], gap.dot(gap),
                           first.radius + second.radius + workspace_.self_padding, a, b);
    }
    const bool open_first = ends_at<P>(second) || (!ends_at<P>(first) && first.opens_before(second));
    for (int c = 0; c < (open_first ? first : second).children; ++c) {
      const Index next_a = open_first ? first.first_child + c : a;
      const Index next_b = open_first ? b : second.first_child + c;
      if (are_near(probe, next_a, next_b, reach) && visit_pair(probe, pair, next_a, next_b, reach))
        return true;
    }
    return false;
  }

  const Workspace& workspace_;
  const Chain::Node* nodes_;
  std::vector<Lanes> variables_;
  std::vector<LaneFrame> frames_;
  /// A centre is computed when it is first asked for after place().
  std::vector<Point> centres_;
  std::vector<unsigned> stamps_;
  unsigned stamp_ = 0;
  std::vector<int> near_;
};

}  // namespace gausskit
