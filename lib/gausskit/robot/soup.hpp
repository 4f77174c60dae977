#pragma once

#include "gausskit/robot/lanes.hpp"

namespace gausskit {

/// Many triangles, or many equal boxes, which may be points, in a tree of bounding boxes that a whole
/// batch of points descends together.
class Soup {
 public:
  /// Three columns per triangle. There must be at least one.
  static Soup of_triangles(const Eigen::Matrix3Xf& corners);
  static Soup of_boxes(const Eigen::Matrix3Xf& centres, const Eigen::Vector3f& half);

  bool has_triangles() const { return !triangles_.empty(); }
  /// The corners of the triangles, or the centres of the boxes.
  const Eigen::Matrix3Xf& points() const { return points_; }
  const Eigen::AlignedBox3f& bounds() const { return nodes_[0].box; }

  /// The lanes that are within `reach` of anything; if `roughly`, perhaps some more.
  LaneMask within(const Point& point, Lanes reach, bool roughly) const;
  /// From the nearest point of the soup to `point`. Where that is beyond `limit`: something of that length.
  Point offset(const Point& point, const Lanes& limit) const;

  /// Of rays in all directions: the shares that hit a triangle, and that hit the first from behind.
  struct Rays {
    float hit, from_behind;
  };
  Rays cast_rays(const Eigen::Vector3f& origin) const;

 private:
  struct Node {
    Eigen::AlignedBox3f box;
    /// A leaf has items first ... first + count - 1. Otherwise the children are the next node and node
    /// `first`.
    int first, count;
  };
  struct Triangle {
    Eigen::Vector3f normal;
    /// For the edge from each corner: it, it over its squared length, and its normal into the triangle.
    std::array<Eigen::Vector3f, 3> edges, reciprocals, inward;
  };
  /// A centre, and the number of its item.
  using Item = Eigen::Array4f;

  Soup() = default;
  void build(std::vector<Item>& items, int first, int count, int most);
  void fit_boxes();
  Point offset_from(int item, const Point& point) const;
  /// Calls leaf(node) for each leaf that `enters`, the nearer ones to `point` first if `ordered`.
  template <bool ordered, class Leaf>
  void descend(int node, const Point& point, const Lanes& squared_limit, const Leaf& leaf) const;

  std::vector<Node> nodes_;
  Eigen::Matrix3Xf points_;
  std::vector<Triangle> triangles_;
  Eigen::Vector3f half_ = Eigen::Vector3f::Zero();
};

}  // namespace gausskit
