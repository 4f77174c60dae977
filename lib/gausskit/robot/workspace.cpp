#include "gausskit/robot/workspace.hpp"

#include <algorithm>

namespace gausskit {
namespace {

constexpr double kFloatRounding = 0x1p-24;

/// Sets the part's levers, and returns a ball that holds its sphere centres in every configuration.
/// Going up the chain, each joint sweeps the ball below it into a larger one.
Sphere sweep_part(const Chain& chain, const Chain::Part& part, const Vector& lower, const Vector& upper,
                  std::vector<float>& levers) {
  Sphere ball{chain.nodes[part.root].centre.cast<double>(), 0};
  double own_lever = 0;
  for (const Sphere& sphere : part.spheres) {
    ball.radius = std::max(ball.radius, (sphere.centre - ball.centre).norm());
    own_lever = std::max(own_lever, sphere.centre.head<2>().norm());
  }
  levers.resize(part.movers.size());
  for (Index i = std::ssize(part.movers) - 1; i >= 0; --i) {
    const Chain::Body& body = chain.bodies[part.movers[i]];
    double lever = 1;
    if (body.prismatic) {
      ball.centre.z() += body.offset + body.multiplier * 0.5 * (lower(body.variable) + upper(body.variable));
      ball.radius += std::abs(body.multiplier) * 0.5 * (upper(body.variable) - lower(body.variable));
    } else {
      ball.radius += ball.centre.head<2>().norm();
      ball.centre.head<2>().setZero();
      lever = part.movers[i] == part.body ? own_lever : ball.radius;
    }
    levers[i] = static_cast<float>(1.0001 * lever * std::abs(body.multiplier));
    ball.centre = body.rotation.cast<double>() * ball.centre + body.position.cast<double>();
  }
  return ball;
}

}  // namespace

Workspace::Workspace(const Chain& moving, const std::vector<Obstacle>& obstacles, Vector low, Vector high,
                     double clearance, std::vector<KeptDirection> directions)
    : chain(moving),
      lower(std::move(low)),
      upper(std::move(high)),
      kept(std::move(directions)),
      reachable(chain.parts.size()),
      every_shape(obstacles.size()),
      levers(chain.parts.size()),
      largest_levers(Vector::Zero(chain.size())) {
  std::iota(every_shape.begin(), every_shape.end(), 0);
  std::vector<Sphere> balls;
  double extent = 0;
  double depth = 0;
  Vector sums(chain.size());
  for (size_t p = 0; p < chain.parts.size(); ++p) {
    const Chain::Part& part = chain.parts[p];
    Sphere& ball = balls.emplace_back(sweep_part(chain, part, lower, upper, levers[p]));
    ball.radius += chain.nodes[part.root].radius;
    extent = std::max(extent, ball.centre.norm() + ball.radius);
    depth = std::max(depth, static_cast<double>(part.movers.size()));
    sums.setZero();
    for (size_t i = 0; i < part.movers.size(); ++i)
      sums(chain.bodies[part.movers[i]].variable) += levers[p][i];
    largest_levers = largest_levers.cwiseMax(sums);
  }
  // Each body adds a few roundings of the largest coordinate, and each variable a few of its own value.
  const double error = kFloatRounding * (8 * (depth + 1) * extent +
                                         8 * largest_levers.dot(lower.cwiseAbs().cwiseMax(upper.cwiseAbs())));
  self_padding = static_cast<float>(2 * error);
  shapes.reserve(obstacles.size());
  for (const Obstacle& obstacle : obstacles) {
    const Eigen::AlignedBox3d box = obstacle.local_bounds();
    const double items = obstacle.soup ? box.min().norm() + box.max().norm() : 0;
    padding.push_back(clearance + error +
                      8 * kFloatRounding *
                          (obstacle.pose.translation().norm() + obstacle.rounding + extent + items));
    shapes.emplace_back(obstacle, padding.back());
  }
  for (size_t p = 0; p < chain.parts.size(); ++p) {
    const Eigen::Vector3f centre = balls[p].centre.cast<float>();
    if (chain.parts[p].body == 0) continue;
    reachable[p].reserve(shapes.size());
    for (const int s : every_shape) {
      if (xsimd::any(shapes[s].within({centre(0), centre(1), centre(2)},
                                      static_cast<float>(1.05 * balls[p].radius), true)))
        reachable[p].push_back(s);
    }
  }
}

}  // namespace gausskit
