#include "gausskit/robot/verification.hpp"

#include <algorithm>

namespace gausskit {
namespace {

/// Pieces per segment, past which the path counts as grazing.
constexpr Index kMostBatches = 400;

/// Puts the middles of equal pieces of [from, to] of one segment in the lanes. `moves[j]` becomes the
/// most that variable j differs from its middle value within each piece: the rest of its Taylor series.
void place_pieces(Collider& collider, const Matrix& taylor, float from, float to, std::vector<Lanes>& moves) {
  const Index degree = taylor.cols() - 1;
  const float half = 0.5F * (to - from) / kFloatLanes;
  const Lanes middle = from + (2 * lane_numbers() + 1) * half;
  const float radius = half + 2e-7F;  // The pieces must overlap despite rounding.
  std::array<Lanes, SplinePath::kMostDegree + 1> shifted;
  for (Index j = 0; j < taylor.rows(); ++j) {
    for (Index k = 0; k <= degree; ++k) shifted[k] = static_cast<float>(taylor(j, k));
    for (Index done = 0; done < degree; ++done) {
      for (Index k = degree - 1; k >= done; --k) shifted[k] += middle * shifted[k + 1];
    }
    collider.variable(j) = shifted[0];
    moves[j] = 0;
    for (Index k = degree; k > 0; --k) moves[j] = (moves[j] + xsimd::abs(shifted[k])) * radius;
  }
  collider.place();
}

class SweptProbe : public Probe {
 public:
  SweptProbe(const Workspace& workspace, const std::vector<Lanes>& moves)
      : workspace_(workspace), moves_(moves) {}

  Lanes reach(Index part) const { return travel(part, 0); }
  Lanes pair_reach(Index index) {
    const Chain::Pair& pair = workspace_.chain.pairs[index];
    return pair_reach_ = travel(pair.a, pair.shared) + travel(pair.b, pair.shared);
  }

  bool at_obstacle(Index node, const Point& centre, int shape, const LaneMask& near) {
    return record(near, workspace_.shapes[shape].within(centre, workspace_.chain.nodes[node].radius));
  }
  bool at_pair(Index /*pair*/, const Point& /*a*/, const Point& /*b*/, const Lanes& squared, float radii,
               Index /*node_a*/, Index /*node_b*/) {
    return record(squared <= (pair_reach_ + radii) * (pair_reach_ + radii), squared <= radii * radii);
  }

  bool at_kept(const KeptDirection& kept, const Point& /*direction*/, const Lanes& chord) {
    Lanes turn = 1e-5F;  // For rounding.
    for (const Index b : kept.mount.movers) {
      const Chain::Body& body = workspace_.chain.bodies[b];
      if (!body.prismatic) turn += moves_[body.variable] * std::abs(body.multiplier);
    }
    return record(chord + turn > kept.chord, chord > kept.chord);
  }

  /// Lanes whose piece is not proved free, and lanes whose middle collides.
  LaneMask doubtful = no_lanes(), hit = no_lanes();

 private:
  /// Through its movers from `first` on.
  Lanes travel(Index part, Index first) const {
    const Indices& movers = workspace_.chain.parts[part].movers;
    Lanes sum = 0;
    for (Index i = first; i < std::ssize(movers); ++i)
      sum += moves_[workspace_.chain.bodies[movers[i]].variable] * workspace_.levers[part][i];
    return sum;
  }

  bool record(const LaneMask& near, const LaneMask& touching) {
    doubtful = doubtful || near;
    hit = touching;
    return xsimd::any(hit);
  }

  const Workspace& workspace_;
  const std::vector<Lanes>& moves_;
  Lanes pair_reach_;
};

class SegmentProof {
 public:
  SegmentProof(Collider& collider, const Vector& slack)
      : collider_(collider), slack_(slack.cast<float>()), moves_(slack.size()) {}

  std::optional<double> find_collision(const SplinePath& path, Index segment) {
    path.expand(segment, 0, taylor_);
    batches_ = 0;
    return search(0, 1);
  }

 private:
  std::optional<double> search(float from, float to) {
    if (++batches_ > kMostBatches || to - from < 4e-6F) return 0.5 * (from + to);
    place_pieces(collider_, taylor_, from, to, moves_);
    for (Index j = 0; j < slack_.size(); ++j) moves_[j] += slack_(j);
    SweptProbe probe(collider_.workspace(), moves_);
    const bool collides = collider_.visit(probe);
    if (!xsimd::any(probe.doubtful)) return std::nullopt;
    const auto flagged =
        lane_values(xsimd::select(collides ? probe.hit : probe.doubtful, Lanes(1), Lanes(0)));
    const float piece = (to - from) / kFloatLanes;
    // Each run of flagged lanes, of half the lanes at most, fills a batch of its own.
    for (Index first = 0, last = 0; first < kFloatLanes; first = std::max(last, first + 1)) {
      for (last = first; last < kFloatLanes && last - first < kFloatLanes / 2 && flagged(last) > 0;) ++last;
      if (last == first) continue;
      const float begin = from + piece * static_cast<float>(first);
      const float end = from + piece * static_cast<float>(last);
      if (collides) return 0.5 * (begin + end);
      if (const auto found = search(begin, end)) return found;
    }
    return std::nullopt;
  }

  Collider& collider_;
  Eigen::VectorXf slack_;
  std::vector<Lanes> moves_;
  Matrix taylor_;
  Index batches_ = 0;
};

/// Finds the closest approach among what is nearer than `limit` to the padded shapes.
template <bool with_pairs>
struct NearestProbe : Probe {
  static constexpr bool kSeesPairs = with_pairs;
  const Workspace& workspace;
  float limit;
  Approach nearest;

  Lanes reach(Index /*part*/) const { return limit; }
  Index link_of(Index node) const { return workspace.chain.nodes[node].link; }

  static bool at_kept(const KeptDirection& /*kept*/, const Point& /*direction*/, const Lanes& /*chord*/) {
    return false;
  }
  bool at_obstacle(Index node, const Point& centre, int shape, const LaneMask& /*near*/) {
    const float gap =
        lane_values(
            workspace.shapes[shape].separation(centre, limit + workspace.chain.nodes[node].radius).distance)
            .minCoeff() -
        workspace.chain.nodes[node].radius;
    limit = std::clamp(gap, 0.0F, limit);
    if (gap + workspace.padding[shape] < nearest.distance)
      nearest = {gap + workspace.padding[shape], link_of(node), shape};
    return false;
  }
  bool at_pair(Index /*pair*/, const Point& /*a*/, const Point& /*b*/, const Lanes& squared, float radii,
               Index node_a, Index node_b) {
    const double gap = std::sqrt(lane_values(squared).minCoeff()) - radii + workspace.self_padding;
    if (gap < nearest.distance) nearest = {gap, link_of(node_a), std::nullopt, link_of(node_b)};
    return false;
  }
};

/// Strikes out the lanes that touch anything.
struct FreeProbe : Probe {
  LaneMask free;

  LaneMask relevant(const LaneMask& near) const { return near && free; }
  bool strike(const LaneMask& lanes) {
    free = free && !lanes;
    return !xsimd::any(free);
  }
  bool at_obstacle(Index /*node*/, const Point& /*centre*/, int /*shape*/, const LaneMask& near) {
    return strike(near);
  }
  bool at_pair(Index /*pair*/, const Point& /*a*/, const Point& /*b*/, const Lanes& squared, float radii,
               Index /*node_a*/, Index /*node_b*/) {
    return strike(squared <= radii * radii);
  }
  bool at_kept(const KeptDirection& kept, const Point& /*direction*/, const Lanes& chord) {
    return strike(chord > kept.chord);
  }
};

}  // namespace

LaneMask free_lanes(Collider& collider, const LaneMask& among) {
  FreeProbe probe{{}, among};
  collider.visit(probe);
  return probe.free;
}

std::vector<double> find_collisions(Collider& collider, const SplinePath& path, const Vector& slack) {
  SegmentProof proof(collider, slack);
  std::vector<double> found;
  for (Index i = 0; i < path.segments(); ++i) {
    if (const auto t = proof.find_collision(path, i)) found.push_back(static_cast<double>(i) + *t);
  }
  return found;
}

std::optional<Approach> find_contact(Collider& collider, const Vector& configuration) {
  collider.set_all(configuration);
  const Workspace& workspace = collider.workspace();
  for (const int s : workspace.every_shape) {
    for (const Chain::Part& part : workspace.chain.parts) {
      if (!workspace.shapes[s].is_mesh()) break;
      const Chain::OwnedSphere& sphere = part.spheres[0];
      const Point centre = collider.frame(part.body).apply(sphere.centre.cast<float>());
      if (workspace.shapes[s].encloses(centre))
        return Approach{-sphere.radius - workspace.shapes[s].separation(centre, 1e15F).distance.get(0),
                        sphere.link, s};
    }
  }
  NearestProbe<true> probe{{}, collider.workspace(), 0};
  collider.visit(probe, true);
  return probe.nearest.distance < kUnbounded ? std::optional(probe.nearest) : std::nullopt;
}

double measure_clearance(Collider& collider, const SplinePath& path) {
  NearestProbe<false> probe{{}, collider.workspace(), 1e15F};
  std::vector<Lanes> moves(path.controls.rows());
  Matrix taylor;
  const auto measure = [&](double from, double to) {
    place_pieces(collider, taylor, static_cast<float>(from), static_cast<float>(to), moves);
    collider.visit(probe, true);
  };
  const Index batches = block_count(512, kFloatLanes * path.segments());
  for (Index i = path.segments() - 1; i >= 0; --i) {
    path.expand(i, 0, taylor);
    if (i == path.segments() - 1) measure(1, 1);
    for (Index b = 0; b < batches; ++b)
      measure(static_cast<double>(b) / static_cast<double>(batches),
              static_cast<double>(b + 1) / static_cast<double>(batches));
  }
  measure(0, 0);
  return probe.nearest.distance;
}

}  // namespace gausskit
