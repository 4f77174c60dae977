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
    const Eigen::AlignedBox3d box = obstacle.local_bounds().transformed(obstacle.pose);
    scene.extend(Vector3d(box.min().array() - obstacle.rounding))
        .extend(Vector3d(box.max().array() + obstacle.rounding));
  }
  // A slide may have to bring the tool from the origin to a pose.
  double furthest = problem.goal_pose ? problem.goal_pose->aim.position->norm() : 0;
  for (size_t i = 0; problem.path && i < problem.path->poses.size(); ++i)
    furthest = std::max(furthest, problem.path->poses[i].aim.position->norm());
  if (problem.goal_pose || problem.path) furthest += problem.start.norm();
  double robot = 0;
  for (const Chain::Body& body : std::span(problem.chain().bodies).subspan(1)) robot += body.position.norm();
  double widest = 0;
  for (const Chain::Part& part : problem.chain().parts) {
    const Chain::Node& root = problem.chain().nodes[part.root];
    widest = std::max<double>(widest, root.centre.norm() + root.radius);
  }
  return (scene.isEmpty() ? 0 : scene.sizes().maxCoeff()) + 2 * (robot + widest + clearance) + furthest +
         0.25 * (problem.goal - problem.start).norm();
}

}  // namespace

std::pair<Vector, Vector> planning_bounds(const Problem& problem, double clearance) {
  const Chain& chain = problem.chain();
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

std::optional<Fault> why_invalid(const Problem& problem, Collider& collider, const Vector& configuration,
                                 double clearance) {
  const Chain& chain = problem.chain();
  for (Index j = 0; j < chain.size(); ++j) {
    const bool low = configuration(j) < chain.lower(j);
    const double limit = low ? chain.lower(j) : chain.upper(j);
    const double excess = low ? limit - configuration(j) : configuration(j) - limit;
    if (excess > kLimitTolerance) {
      return Fault{fmt::format("joint {} is {:.3g} past its {} limit of {:.6g} {}",
                               quote(chain.joint_names[j]), excess, low ? "lower" : "upper", limit + 0.0,
                               chain.prismatic[j] ? "m" : "rad")};
    }
  }
  const auto contact = find_contact(collider, configuration);
  for (const KeptDirection& kept : problem.kept) {
    const double chord =
        (first_lane(collider.frame(kept.mount.body()).rotate(kept.local)) - kept.world.cast<double>()).norm();
    if (chord <= kept.chord) continue;
    return Fault{
        fmt::format("the link of keep_orientation is turned by {:.3g} rad from the start, more than its "
                    "tolerance of {:.3g}",
                    2 * std::asin(std::min(chord / 2, 1.0)), 2 * std::asin(kept.chord / 2))};
  }
  if (!contact) return std::nullopt;
  const std::string link = quote(chain.link_names[contact->link]);
  const std::string other = contact->obstacle ? problem.obstacles[*contact->obstacle].label
                                              : "link " + quote(chain.link_names[*contact->other_link]);
  if (contact->distance < 0)
    return Fault{fmt::format("link {} is {:.3g} m inside {}", link, -contact->distance, other),
                 -contact->distance};
  return Fault{fmt::format("link {} is {:.3g} m from {}, {}", link, contact->distance, other,
                           contact->obstacle && contact->distance < clearance ? "less than the clearance"
                                                                              : "too close to verify"),
               -contact->distance};
}

std::string why_no_configuration(const Problem& problem, Collider& collider, const PoseSearch& search,
                                 double clearance) {
  if (!search.blocked()) {
    return fmt::format("the pose is out of reach; the nearest found misses it by {:.3g} m and {:.3g} rad",
                       search.least_position_error(), search.least_angle_error());
  }
  return "no configuration found for the pose is valid; in the best, " +
         why_invalid(problem, collider, *search.blocked(), clearance)
             .value_or(Fault{"a link grazes something"})
             .reason;
}

std::optional<std::string> why_too_fast(const Problem& problem) {
  for (Index j = 0; j < problem.start.size(); ++j) {
    const double excess = std::abs(problem.start_velocity(j)) - problem.velocity_limits(j);
    if (excess <= 0) continue;
    return fmt::format("joint {} is {:.3g} past its velocity limit of {:.6g}",
                       quote(problem.chain().joint_names[j]), excess, problem.velocity_limits(j));
  }
  return std::nullopt;
}

}  // namespace gausskit
