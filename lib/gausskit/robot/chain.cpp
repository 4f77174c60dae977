#include "gausskit/robot/chain.hpp"

#include <algorithm>
#include <span>

#include "gausskit/base/error.hpp"
#include "gausskit/base/parallel.hpp"
#include "gausskit/base/text.hpp"

namespace gausskit {
namespace {

/// Spheres of one part. Hand-made models stay below this.
constexpr Index kMostUngrouped = 40;

/// A joint's value as multiplier × variable + offset. Without a variable it is constant.
struct Drive {
  std::optional<Index> variable;
  double multiplier = 1, offset = 0;
  /// The link of a joint whose value nobody gave.
  std::optional<Index> unset;
};

Drive drive_of(const Robot& robot, Index link, const Indices& planned, const std::map<Index, double>& fixed) {
  if (const auto found = std::ranges::find(planned, link); found != planned.end())
    return {found - planned.begin()};
  if (const auto found = fixed.find(link); found != fixed.end()) return {.offset = found->second};
  const auto& mimic = robot.links[link].joint.mimic;
  if (!mimic) return {.unset = link};
  Drive drive = drive_of(robot, mimic->leader, planned, fixed);
  drive.multiplier *= mimic->multiplier;
  drive.offset = mimic->multiplier * drive.offset + mimic->offset;
  if (drive.multiplier == 0) drive.variable.reset();
  return drive;
}

void narrow(double& lower, double& upper, double joint_lower, double joint_upper, const Drive& drive) {
  const auto [low, high] = std::minmax(
      {(joint_lower - drive.offset) / drive.multiplier, (joint_upper - drive.offset) / drive.multiplier});
  // Some makers copy the leader's limits to a joint that turns the other way, which would lock both.
  if (lower < upper && std::max(lower, low) >= std::min(upper, high) && drive.multiplier < 0) return;
  lower = std::max(lower, low);
  upper = std::min(upper, high);
}

/// Whether two links are one rigid body, and exempt from the same links of other bodies.
bool checked_alike(const Robot& robot, Index a, Index b) {
  const Index body = robot.body_of(a);
  return body == robot.body_of(b) &&
         std::ranges::all_of(first_indices(std::ssize(robot.links)), [&](Index other) {
           return !robot.links[other].has_geometry() || robot.body_of(other) == body ||
                  robot.exempt.contains(std::minmax(a, other)) ==
                      robot.exempt.contains(std::minmax(b, other));
         });
}

/// Nearly the smallest, by stepping towards whatever sticks out furthest.
Sphere bounding_sphere(std::span<const Chain::OwnedSphere> spheres, int steps) {
  Sphere bound = spheres[0];
  for (int step = 1; step <= steps; ++step) {
    const auto reach = [&](const Sphere& sphere) {
      return (sphere.centre - bound.centre).norm() + sphere.radius;
    };
    const Sphere& furthest = *std::ranges::max_element(spheres, {}, reach);
    if (step < steps)
      bound.centre += (furthest.centre - bound.centre).normalized() * reach(furthest) / (step + 1);
    bound.radius = reach(furthest);
  }
  return bound;
}

/// Fills in nodes[at] and everything below it, splitting along the longest axis.
void build_tree(std::vector<Chain::Node>& nodes, Index at, std::span<Chain::OwnedSphere> spheres, int steps) {
  constexpr Index most_leaves = 4;
  const Index count = std::ssize(spheres);
  const Sphere bound = count == 1 ? Sphere(spheres[0]) : bounding_sphere(spheres, steps);
  nodes[at].centre = bound.centre.cast<float>();
  nodes[at].radius = static_cast<float>(bound.radius * (count == 1 ? 1 : 1 + 1e-5));
  nodes[at].link = static_cast<int>(spheres[0].link);
  if (count == 1) return;
  Eigen::AlignedBox3d box;
  for (const Sphere& sphere : spheres) box.extend(sphere.centre);
  Index axis = 0;
  box.sizes().maxCoeff(&axis);
  std::ranges::stable_sort(spheres, {}, [&](const Sphere& sphere) { return sphere.centre(axis); });
  const Index children = count <= most_leaves ? count : count <= 2 * most_leaves ? 2 : 3;
  const Index first = std::ssize(nodes);
  nodes.resize(first + children, Chain::Node(nodes[at]));
  nodes[at].first_child = static_cast<int>(first);
  nodes[at].children = static_cast<int>(children);
  for (Index c = 0; c < children; ++c) {
    const Index begin = c * count / children;
    build_tree(nodes, first + c, spheres.subspan(begin, (c + 1) * count / children - begin), steps);
  }
}

}  // namespace

Chain::Chain(const Robot& source, const Indices& planned, const std::map<Index, double>& fixed, Index level)
    : joint_names(source.joint_names(planned)),
      lower(Vector::Constant(std::ssize(planned), -kUnbounded)),
      upper(-lower),
      soft_lower(lower),
      soft_upper(upper),
      velocity(upper),
      acceleration(upper),
      bodies(1),
      mounts(source.links.size()) {
  parallel_for(std::ssize(source.links), [&](Index l) {
    for (const auto& solid : source.links[l].solids) solid->spheres(level);
  });
  for (const Index link : planned)
    prismatic.push_back(source.links[link].joint.kind == Joint::Kind::Prismatic);
  for (Index l = 0; l < std::ssize(source.links); ++l) {
    const Link& link = source.links[l];
    const Joint& joint = link.joint;
    link_names.push_back(link.name);
    Mount& mount = mounts[l] = mounts[std::max<Index>(link.parent, 0)];
    mount.pose = mount.pose * joint.origin;
    const Drive drive = joint.moves() ? drive_of(source, l, planned, fixed) : Drive();
    const bool slides = joint.kind == Joint::Kind::Prismatic;
    if (drive.unset) mount.unset = drive.unset;
    if (drive.variable) {
      const Index v = *drive.variable;
      const Quaterniond z_to_axis = Quaterniond::FromTwoVectors(Vector3d::UnitZ(), joint.axis);
      const Isometry3d frame = mount.pose * z_to_axis;
      bodies.push_back({mount.body(), slides, v, static_cast<float>(drive.multiplier),
                        static_cast<float>(drive.offset), frame.linear().cast<float>(),
                        frame.translation().cast<float>()});
      mount.movers.push_back(std::ssize(bodies) - 1);
      mount.pose = Isometry3d(z_to_axis.conjugate());
      narrow(lower(v), upper(v), joint.lower, joint.upper, drive);
      narrow(soft_lower(v), soft_upper(v), std::max(joint.soft_lower, joint.lower),
             std::min(joint.soft_upper, joint.upper), drive);
      velocity(v) = std::min(velocity(v), joint.velocity.value_or(kUnbounded) / std::abs(drive.multiplier));
      acceleration(v) =
          std::min(acceleration(v), joint.acceleration.value_or(kUnbounded) / std::abs(drive.multiplier));
    } else if (joint.moves()) {
      slides ? mount.pose.translate(drive.offset * joint.axis)
             : mount.pose.rotate(Eigen::AngleAxisd(drive.offset, joint.axis));
    }
    if (!link.has_geometry()) continue;
    if (mount.unset) {
      throw Error("the joint {} moves the link {} and has no value; add it to joints or to fixed_joints",
                  quote(source.links[*mount.unset].joint.name), quote(link.name));
    }
    auto part =
        std::ranges::find_if(parts, [&](const Part& other) { return checked_alike(source, l, other.link); });
    if (part == parts.end()) part = parts.insert(part, {l, mount.body(), 0, mount.movers});
    for (const Sphere& sphere : link.all_spheres(level))
      part->spheres.push_back({{mount.pose * sphere.centre, sphere.radius}, l});
  }
  std::ranges::stable_sort(parts, std::greater(), [](const Part& part) { return part.movers.size(); });
  for (Index b = 0; b < std::ssize(parts); ++b) {
    Part& part = parts[b];
    part.root = std::ssize(nodes);
    nodes.push_back({.part = static_cast<int>(b), .body = static_cast<int>(part.body)});
    build_tree(nodes, part.root, part.spheres, part.spheres.size() > 1000 ? 15 : 100);
    if (std::ssize(part.spheres) > kMostUngrouped) {
      for (int c = 0; c < nodes[part.root].children; ++c)
        nodes[nodes[part.root].first_child + c].is_group = true;
    }
    for (Index a = 0; a < b; ++a) {
      const Part& other = parts[a];
      if (source.body_of(part.link) == source.body_of(other.link) ||
          source.exempt.contains(std::minmax(part.link, other.link)))
        continue;
      pairs.push_back({a, b, std::ranges::mismatch(part.movers, other.movers).in1 - part.movers.begin(),
                       part.body == other.body});
    }
  }
}

}  // namespace gausskit
