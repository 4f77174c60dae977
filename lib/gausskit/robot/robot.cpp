#include "gausskit/robot/robot.hpp"

#include <algorithm>
#include <numbers>

#include "gausskit/base/random.hpp"
#include "gausskit/robot/collider.hpp"

namespace gausskit {
namespace {

/// Marks the lanes in which each pair of links touches.
struct TouchProbe : Probe {
  static constexpr bool kSeesObstacles = false;
  const Chain& chain;
  std::map<std::pair<Index, Index>, LaneMask> touching;

  bool at_pair(Index /*pair*/, const Point& /*a*/, const Point& /*b*/, const Lanes& squared, float radii,
               Index node_a, Index node_b) {
    LaneMask& lanes =
        touching.try_emplace(std::minmax(chain.nodes[node_a].link, chain.nodes[node_b].link), no_lanes())
            .first->second;
    lanes = lanes || squared < radii * radii;
    return false;
  }
};

}  // namespace

std::vector<Sphere> Link::all_spheres(Index level) const {
  std::vector<Sphere> all = spheres;
  for (const auto& solid : solids)
    all.insert(all.end(), solid->spheres(level).begin(), solid->spheres(level).end());
  return all;
}

double Robot::tightness(Index level) const {
  double loosest = 0;
  for (const Link& link : links) {
    for (const auto& solid : link.solids) loosest = std::max(loosest, solid->tightness(level));
  }
  return loosest;
}

void Robot::attach(Link link, Index parent, const Indices& touching) {
  const Index own = std::ssize(links);
  for (Index other = 0; other < own; ++other) {
    Index above = other;
    while (above > 0 && body_of(above) != body_of(parent)) above = links[above].parent;
    if (body_of(above) == body_of(parent) || std::ranges::count(touching, other) > 0)
      exempt.emplace(other, own);
  }
  link.parent = parent;
  links.push_back(std::move(link));
}

Names Robot::joint_names(const Indices& of_links) const {
  Names names;
  for (const Index link : of_links) names.push_back(links[link].joint.name);
  return names;
}

Index Robot::body_of(Index link) const {
  while (link > 0 && !links[link].joint.moves()) link = links[link].parent;
  return link;
}

Robot ball_robot(Index dimensions, double radius) {
  Robot robot{{{.name = "world"}}};
  for (Index d = 0; d < dimensions; ++d) {
    robot.movable.push_back(d + 1);
    robot.links.push_back(
        {"ball",
         d,
         {.name = std::string(1, "xyz"[d]), .kind = Joint::Kind::Prismatic, .axis = Vector3d::Unit(d)}});
  }
  robot.links.back().spheres = {{Vector3d::Zero(), radius}};
  return robot;
}

void exempt_permanent_contacts(Robot& robot) {
  for (Index b = 1; b < std::ssize(robot.links); ++b) {
    for (Index a = 0; a < b; ++a) {
      const auto [upper, lower] = std::minmax({robot.body_of(a), robot.body_of(b)});
      if (lower > 0 && robot.body_of(robot.links[lower].parent) == upper) robot.exempt.emplace(a, b);
    }
  }
  Indices free = robot.movable;
  std::erase_if(free, [&](Index link) { return robot.links[link].joint.mimic.has_value(); });
  const Chain chain(robot, free, {});
  const Vector lower = (chain.lower.array() > -kUnbounded).select(chain.lower, -std::numbers::pi);
  const Vector upper = (chain.upper.array() < kUnbounded).select(chain.upper, std::numbers::pi);
  const Workspace empty(chain, {}, lower, upper, 0);
  Collider collider(empty);
  Random random(0);
  std::set<std::pair<Index, Index>> always;
  for (Index tried = 0; tried == 0 || (tried < 1024 && !always.empty()); tried += kFloatLanes) {
    for (Index lane = 0; lane < kFloatLanes; ++lane) {
      for (Index j = 0; j < lower.size(); ++j)
        collider.value(j, lane) = static_cast<float>(std::lerp(lower(j), upper(j), random.uniform()));
    }
    TouchProbe probe{{}, chain};
    collider.place();
    collider.visit(probe, true);
    std::set<std::pair<Index, Index>> still;
    for (const auto& [links, lanes] : probe.touching) {
      if (xsimd::all(lanes) && (tried == 0 || always.contains(links))) still.insert(links);
    }
    always = std::move(still);
  }
  robot.exempt.merge(always);
}

}  // namespace gausskit
