#pragma once

#include <set>

#include "gausskit/robot/solid.hpp"

namespace gausskit {

struct Joint {
  enum class Kind { Fixed, Revolute, Prismatic };
  /// value = multiplier × the leader's + offset.
  struct Mimic {
    /// The link whose joint leads.
    Index leader;
    double multiplier, offset;
  };

  std::string name;
  Kind kind = Kind::Fixed;
  /// Of the child link in its parent, at value 0.
  Isometry3d origin = Isometry3d::Identity();
  Vector3d axis = Vector3d::UnitX();
  double lower = -kUnbounded, upper = kUnbounded;
  double soft_lower = -kUnbounded, soft_upper = kUnbounded;
  std::optional<double> velocity, acceleration;
  std::optional<Mimic> mimic;

  bool moves() const { return kind != Kind::Fixed; }
};

struct Link {
  std::string name;
  /// -1 for the root.
  Index parent = -1;
  /// From the parent.
  Joint joint;
  std::vector<Sphere> spheres;
  std::vector<std::shared_ptr<const Solid>> solids;

  bool has_geometry() const { return !spheres.empty() || !solids.empty(); }
  /// Its own, and those round its solids.
  std::vector<Sphere> all_spheres(Index level) const;
};

/// A tree of links, as a URDF describes it.
struct Robot {
  /// The root first, and parents before their children.
  std::vector<Link> links;
  /// The links whose joints move, in the order of the file.
  Indices movable;
  /// Pairs of links, the lower index first, that are not checked against each other.
  std::set<std::pair<Index, Index>> exempt;

  Names joint_names(const Indices& of_links) const;
  /// The nearest link at or above this one whose joint moves, or the root: its rigid body.
  Index body_of(Index link) const;
  /// The furthest that the spheres of a level reach beyond its solids; 0 without any.
  double tightness(Index level) const;
  /// Bolts a new link to `parent`. It may touch the links that hang from that, and those in `touching`.
  void attach(Link link, Index parent, const Indices& touching);
};

/// A ball that slides along x, y and perhaps z.
Robot ball_robot(Index dimensions, double radius);

/// For a robot without an SRDF: exempts links on adjacent bodies, and links that touch in every configuration
/// tried.
void exempt_permanent_contacts(Robot& robot);

}  // namespace gausskit
