#include "gausskit/robot/collider.hpp"

#include <bit>

namespace gausskit {

Collider::Collider(const Workspace& workspace)
    : workspace_(workspace),
      nodes_(workspace.chain.nodes.data()),
      variables_(workspace.chain.size(), Lanes(0)),
      frames_(workspace.chain.bodies.size()),
      centres_(workspace.chain.nodes.size()),
      stamps_(centres_.size()),
      // Every level of a sphere tree at least halves it.
      near_(workspace.shapes.size() * (std::bit_width(centres_.size()) + 1)) {
  frames_[0] = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}, {0, 0, 0}};
}

void Collider::set_all(const Vector& configuration) {
  for (Index j = 0; j < configuration.size(); ++j) variables_[j] = static_cast<float>(configuration(j));
  place();
}

Vector Collider::configuration(Index lane) {
  return Vector::NullaryExpr(std::ssize(variables_), [&](Index j) {
    return std::clamp<double>(value(j, lane), workspace_.lower(j), workspace_.upper(j));
  });
}

[[gnu::flatten]] void Collider::place() {
  ++stamp_;
  const std::vector<Chain::Body>& bodies = workspace_.chain.bodies;
  for (size_t b = 1; b < bodies.size(); ++b) {
    const Chain::Body& body = bodies[b];
    const LaneFrame& parent = frames_[body.parent];
    const Lanes value = variables_[body.variable] * body.multiplier + body.offset;
    const Point x = parent.rotate(body.rotation.col(0));
    const Point y = parent.rotate(body.rotation.col(1));
    const Point z = parent.rotate(body.rotation.col(2));
    const Point origin = parent.apply(body.position);
    if (body.prismatic) {
      frames_[b] = {x, y, z, origin + z * value};
    } else {
      const auto [sine, cosine] = xsimd::sincos(value);
      frames_[b] = {x * cosine + y * sine, y * cosine - x * sine, z, origin};
    }
  }
}

}  // namespace gausskit
