#include "gausskit/planning/endpoints.hpp"

#include <numbers>

#include "gausskit/base/error.hpp"
#include "gausskit/base/text.hpp"
#include "gausskit/robot/verification.hpp"

namespace gausskit {
namespace {

/// Files round joint values, and limits too.
constexpr double kLimitTolerance = 1e-5 + 1e-12;

/// How far a slide without limits may have to go to pass every obstacle.
double room_to_pass(const Problem& problem, double clearance) {
  Eigen::AlignedBox3d scene;
  for (const Obstacle& obstacle : problem.obstacles) {
    const Vector3d half = (obstacle.half.array() < kEndless).select(obstacle.half, 0);
    const Vector3d reach = (obstacle.pose.linear().cwiseAbs() * half).array() + obstacle.rounding;
    scene.extend(obstacle.pose.translation() - reach).extend(obstacle.pose.translation() + reach);
  }
  double robot = 0;
  for (const Chain::Body& body : std::span(problem.chain->bodies).subspan(1)) robot += body.position.norm();
  double widest = 0;
  for (const Chain::Part& part : problem.chain->parts) {
    const Chain::Node& root = problem.chain->nodes[part.root];
    widest = std::max<double>(widest, root.centre.norm() + root.radius);
  }
  return (scene.isEmpty() ? 0 : scene.sizes().maxCoeff()) + 2 * (robot + widest + clearance) +
         0.25 * (problem.goal - problem.start).norm();
}

}  // namespace

std::pair<Vector, Vector> planning_bounds(const Problem& problem, double clearance) {
  const Chain& chain = *problem.chain;
  const Vector least = problem.start.cwiseMin(problem.goal);
  const Vector most = problem.start.cwiseMax(problem.goal);
  Vector lower = chain.soft_lower.cwiseMin(least);
  Vector upper = chain.soft_upper.cwiseMax(most);
  for (Index j = 0; j < chain.size(); ++j) {
    const double braking = std::pow(problem.start_velocity(j), 2) / problem.acceleration_limits(j);
    // Limits such as ±1e9 stand for none.
    if (upper(j) - lower(j) < (chain.prismatic[j] ? 1e3 : 30)) continue;
    const double room =
        2 * braking + (chain.prismatic[j] ? room_to_pass(problem, clearance) : std::numbers::pi);
    lower(j) = std::max(lower(j), least(j) - room);
    upper(j) = std::min(upper(j), most(j) + room);
  }
  return {lower, upper};
}

std::optional<std::string> why_invalid(const Problem& problem, Collider& collider,
                                       const Vector& configuration, double clearance) {
  const Chain& chain = *problem.chain;
  for (Index j = 0; j < chain.size(); ++j) {
    const bool low = configuration(j) < chain.lower(j);
    const double limit = low ? chain.lower(j) : chain.upper(j);
    const double excess = low ? limit - configuration(j) : configuration(j) - limit;
    if (excess > kLimitTolerance) {
      return fmt::format("joint {} is {:.3g} past its {} limit of {:.6g}", quote(chain.joint_names[j]),
                         excess, low ? "lower" : "upper", limit);
    }
  }
  const auto contact = find_contact(collider, configuration);
  if (!contact) return std::nullopt;
  const std::string link = quote(chain.link_names[contact->link]);
  const std::string other = contact->obstacle ? problem.obstacles[*contact->obstacle].label
                                              : "link " + quote(chain.link_names[*contact->other_link]);
  if (contact->distance < 0)
    return fmt::format("link {} is {:.3g} m inside {}", link, -contact->distance, other);
  return fmt::format(
      "link {} is {:.3g} m from {}, {}", link, contact->distance, other,
      contact->obstacle && contact->distance < clearance ? "less than the clearance" : "too close to verify");
}

std::optional<std::string> why_too_fast(const Problem& problem) {
  for (Index j = 0; j < problem.start.size(); ++j) {
    const double excess = std::abs(problem.start_velocity(j)) - problem.velocity_limits(j);
    if (excess <= 0) continue;
    return fmt::format("joint {} is {:.3g} past its velocity limit of {:.6g}",
                       quote(problem.chain->joint_names[j]), excess, problem.velocity_limits(j));
  }
  return std::nullopt;
}

}  // namespace gausskit
