#include "gausskit/robot/tool.hpp"

namespace gausskit {

void ToolMotion::update(const Collider& collider, const Chain::Mount& tool) {
  const LaneFrame& body = collider.frame(tool.body());
  const Eigen::Isometry3f pose = tool.pose.cast<float>();
  frame = {body.rotate(pose.linear().col(0)), body.rotate(pose.linear().col(1)),
           body.rotate(pose.linear().col(2)), body.apply(pose.translation())};
  std::ranges::fill(linear, Point{0, 0, 0});
  std::ranges::fill(angular, Point{0, 0, 0});
  for (const Index b : tool.movers) {
    const Chain::Body& mover = collider.workspace().chain.bodies[b];
    const Point axis = collider.frame(b).z * Lanes(mover.multiplier);
    const Index v = mover.variable;
    linear[v] = linear[v] + (mover.prismatic ? axis : axis.cross(frame.origin - collider.frame(b).origin));
    if (!mover.prismatic) angular[v] = angular[v] + axis;
  }
}

std::pair<Point, Lanes> turn_between(const LaneFrame& from, const LaneFrame& to) {
  // Σ from × to is 2 sin θ along the axis, and the trace is 4 cos²(θ/2) - 1.
  const Lanes scalar = 0.5F * xsimd::sqrt(xsimd::max(
                                  1 + from.x.dot(to.x) + from.y.dot(to.y) + from.z.dot(to.z), Lanes(1e-6F)));
  const Point turn = (from.x.cross(to.x) + from.y.cross(to.y) + from.z.cross(to.z)) * (0.5F / scalar);
  // At half a turn the axis is lost, but the size must not be.
  return {select(scalar < 0.01F && turn.dot(turn) < 1, Point{2, 0, 0}, turn), scalar};
}

Reacher::Reacher(Collider& collider, Chain::Mount tool)
    : collider_(collider),
      tool_(std::move(tool)),
      motion_(collider.workspace().chain.size()),
      columns_(motion_.linear.size()) {
  double length = tool_.pose.translation().norm();
  for (const Index b : tool_.movers) length += collider.workspace().chain.bodies[b].position.norm();
  scale_ = length > 0 ? static_cast<float>(0.25 * length) : 1;
}

Reacher::Twist Reacher::linearize(const Aim& aim) {
  collider_.place();
  motion_.update(collider_, tool_);
  const Lanes along = aim.position ? 1 : 0;
  const Lanes upward = aim.position && !aim.flat ? 1 : 0;
  Point shift = broadcast(aim.position.value_or(Vector3d::Zero())) - motion_.frame.origin;
  shift = {shift.x * along, shift.y * along, shift.z * upward};
  Point turn = {0, 0, 0};
  const std::vector<KeptDirection>& kept = collider_.workspace().kept;
  const bool keeps = !aim.orientation && !kept.empty() && kept[0].mount.body() == tool_.body();
  if (aim.orientation) turn = turn_between(motion_.frame, frame_of(*aim.orientation)).first;
  for (size_t k = 0; keeps && k < kept.size(); ++k) {
    const Point own = collider_.frame(tool_.body()).rotate(kept[k].local);
    const Point world = broadcast(kept[k].world);
    const Lanes by_chord = 1 / xsimd::sqrt(xsimd::max(0.5F + 0.5F * own.dot(world), Lanes(1e-6F)));
    turn = turn + own.cross(world) * (by_chord * (kept.size() > 1 ? 0.5F : 1));
  }
  for (size_t j = 0; j < columns_.size(); ++j) {
    const Point& linear = motion_.linear[j];
    Point angular = motion_.angular[j] * Lanes(aim.orientation || keeps ? scale_ : 0);
    if (keeps && kept.size() == 1)
      angular = angular - broadcast(kept[0].world) * angular.dot(broadcast(kept[0].world));
    columns_[j] = {linear.x * along, linear.y * along, linear.z * upward, angular.x, angular.y, angular.z};
  }
  position_error_ = xsimd::sqrt(shift.dot(shift));
  angle_error_ = xsimd::sqrt(turn.dot(turn));
  return {shift.x, shift.y, shift.z, turn.x * scale_, turn.y * scale_, turn.z * scale_};
}

void Reacher::step(const Twist& error) {
  // Jᵀ (J Jᵀ + λ I)⁻¹ e, with Sugihara's λ, which falls with the error.
  const Workspace& workspace = collider_.workspace();
  const auto dot = [](const Twist& a, const Twist& b) {
    return std::inner_product(a.begin(), a.end(), b.begin(), Lanes(0));
  };
  std::array<Twist, 6> gram;
  for (Twist& row : gram) row.fill(0);
  for (Index j = 0; j < std::ssize(columns_); ++j) {
    Twist& column = columns_[j];
    const Lanes pull = dot(column, error);
    const Lanes& value = collider_.variable(j);
    const LaneMask blocked = (pull > 0 && value >= static_cast<float>(workspace.upper(j))) ||
                             (pull < 0 && value <= static_cast<float>(workspace.lower(j)));
    for (Lanes& entry : column) entry = xsimd::select(blocked, Lanes(0), entry);
#pragma GCC unroll 6
    for (int a = 0; a < 6; ++a) {
#pragma GCC unroll 6
      for (int b = 0; b <= a; ++b) gram[a][b] += column[a] * column[b];
    }
  }
  const Lanes damping = 0.1F * dot(error, error) + 1e-4F * scale_ * scale_;
  Twist solved = error;
  Twist reciprocals;
  for (int a = 0; a < 6; ++a) {
    for (int b = 0; b <= a; ++b) {
      for (int k = 0; k < b; ++k) gram[a][b] -= gram[a][k] * gram[b][k];
      if (b == a) break;
      gram[a][b] *= reciprocals[b];
      solved[a] -= gram[a][b] * solved[b];
    }
    reciprocals[a] = 1 / xsimd::sqrt(xsimd::max(gram[a][a], Lanes(0)) + damping);
    solved[a] *= reciprocals[a];
  }
  for (int a = 5; a >= 0; --a) {
    for (int b = a + 1; b < 6; ++b) solved[a] -= gram[b][a] * solved[b];
    solved[a] *= reciprocals[a];
  }
  for (Index j = 0; j < std::ssize(columns_); ++j) {
    collider_.variable(j) = xsimd::min(xsimd::max(collider_.variable(j) + dot(columns_[j], solved),
                                                  Lanes(static_cast<float>(workspace.lower(j)))),
                                       Lanes(static_cast<float>(workspace.upper(j))));
  }
}

LaneMask Reacher::reach(const Aim& aim, Index most_steps) {
  for (Index steps = 0;; ++steps) {
    const Twist error = linearize(aim);
    if (steps == most_steps || xsimd::all(position_error_ + scale_ * angle_error_ < 1e-5F * scale_))
      return position_error_ < kPositionTolerance && angle_error_ < kAngleTolerance;
    step(error);
  }
}

bool Reacher::reach(const Aim& aim, Index most_steps, Eigen::Ref<Vector> configuration) {
  collider_.set_all(configuration);
  if (!xsimd::all(reach(aim, most_steps))) return false;
  configuration = collider_.configuration(0);
  return true;
}

}  // namespace gausskit
