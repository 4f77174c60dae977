#pragma once

#include <map>

#include "gausskit/robot/robot.hpp"

namespace gausskit {

/// A robot reduced to what moves when given joints do, in single precision.
struct Chain {
  /// Links that move as one. Body 0 is the world, and every other turns about or slides along its own z.
  struct Body {
    Index parent;
    bool prismatic;
    /// Its joint's value is multiplier × that variable + offset.
    Index variable;
    float multiplier, offset;
    /// In the parent, at value 0.
    Eigen::Matrix3f rotation;
    Eigen::Vector3f position;
  };
  /// A sphere in its body's frame: one of the robot's, or a bound on its children.
  struct Node {
    Eigen::Vector3f centre;
    float radius;
    int part, body;
    /// Of one of the robot's own spheres.
    int link = 0;
    int first_child = 0, children = 0;
    /// Whether it stands for many spheres round one patch of a solid.
    bool is_group = false;

    /// Of two nodes that are near, and not both spheres of the robot.
    bool opens_before(const Node& other) const {
      return other.children == 0 || (children > 0 && radius >= other.radius);
    }
  };
  /// Where a link is fixed.
  struct Mount {
    /// The bodies whose joints move it, from the world's child down to its own.
    Indices movers;
    /// In its body.
    Isometry3d pose = Isometry3d::Identity();
    /// The link of a joint above it whose value nobody gave.
    std::optional<Index> unset;

    Index body() const { return movers.empty() ? 0 : movers.back(); }
  };
  struct OwnedSphere : Sphere {
    Index link;
  };
  /// The spheres of links that are bolted together and may touch the same other links. `link` is one of them.
  struct Part {
    Index link, body, root;
    /// The bodies whose joints move it, from the world's child down to its own.
    Indices movers;
    std::vector<OwnedSphere> spheres;
  };
  /// Parts that must not touch. Their first `shared` movers are the same, and move both alike.
  struct Pair {
    Index a, b, shared;
    /// Whether no planned joint moves one against the other.
    bool rigid;
  };

  /// `planned` and the keys of `fixed` are links, standing for their joints. Throws if another joint
  /// that mimics none moves any sphere. `level` is that of the spheres round solids.
  Chain(const Robot& source, const Indices& planned, const std::map<Index, double>& fixed, Index level = 0);

  Index size() const { return lower.size(); }

  Names joint_names, link_names;
  /// Per variable, including what the joints that mimic it allow. A velocity or acceleration is infinite
  /// where none is stated.
  Vector lower, upper, soft_lower, soft_upper, velocity, acceleration;
  std::vector<bool> prismatic;
  std::vector<Body> bodies;
  /// Per link.
  std::vector<Mount> mounts;
  std::vector<Node> nodes;
  /// The furthest from the root first, since those collide most.
  std::vector<Part> parts;
  std::vector<Pair> pairs;
};

}  // namespace gausskit
