#include "gausskit/robot/soup.hpp"

#include <numbers>

namespace gausskit {
namespace {

using Eigen::Vector3f;

Lanes beyond_interval(const Lanes& value, float low, float high) {
  return value - xsimd::min(xsimd::max(value, Lanes(low)), Lanes(high));
}

Lanes squared_distance(const Eigen::AlignedBox3f& box, const Point& p) {
  const Point offset = {beyond_interval(p.x, box.min().x(), box.max().x()),
                        beyond_interval(p.y, box.min().y(), box.max().y()),
                        beyond_interval(p.z, box.min().z(), box.max().z())};
  return offset.dot(offset);
}

/// Evenly spread over the sphere, and along no axis.
constexpr Index kRays = 16;
Point ray_directions(Index first) {
  const Lanes number = lane_numbers() + static_cast<float>(first);
  const Lanes z = 1 - (2 * number + 1.03F) / kRays;
  const auto [sine, cosine] =
      xsimd::sincos(0.4F + number * (2 * std::numbers::pi_v<float> / std::numbers::phi_v<float>));
  const Lanes radius = xsimd::sqrt(1 - z * z);
  return {radius * cosine, radius * sine, z};
}

}  // namespace

Soup Soup::of_boxes(const Eigen::Matrix3Xf& centres, const Vector3f& half) {
  std::vector<Item> items(centres.cols());
  for (Index i = 0; i < centres.cols(); ++i) items[i] << centres.col(i), 0;
  Soup soup;
  soup.half_ = half;
  soup.build(items, 0, static_cast<int>(items.size()), 24);
  soup.points_.resize(3, centres.cols());
  for (Index i = 0; i < centres.cols(); ++i) soup.points_.col(i) = items[i].head<3>();
  soup.fit_boxes();
  return soup;
}

Soup Soup::of_triangles(const Eigen::Matrix3Xf& corners) {
  std::vector<Item> items(corners.cols() / 3);
  for (Index i = 0; i < std::ssize(items); ++i)
    items[i] << corners.middleCols<3>(3 * i).rowwise().mean(), static_cast<float>(i);
  Soup soup;
  soup.build(items, 0, static_cast<int>(items.size()), 4);
  soup.points_.resize(3, corners.cols());
  for (const Item& item : items) {
    const Eigen::Matrix3f own = corners.middleCols<3>(3 * static_cast<Index>(item(3)));
    soup.points_.middleCols<3>(3 * std::ssize(soup.triangles_)) = own;
    const Matrix3d exact = own.cast<double>();
    const Vector3d normal = (exact.col(1) - exact.col(0)).cross(exact.col(2) - exact.col(0)).normalized();
    Triangle& triangle = soup.triangles_.emplace_back(Triangle{normal.cast<float>()});
    for (Index k = 0; k < 3; ++k) {
      const Vector3d edge = exact.col((k + 1) % 3) - exact.col(k);
      triangle.edges[k] = edge.cast<float>();
      triangle.reciprocals[k] = (edge / std::max(edge.squaredNorm(), 1e-30)).cast<float>();
      triangle.inward[k] = normal.cross(edge).normalized().cast<float>();
    }
  }
  soup.fit_boxes();
  return soup;
}

void Soup::build(std::vector<Item>& items, int first, int count, int most) {
  const size_t at = nodes_.size();
  nodes_.push_back({{}, first, count});
  if (count <= most) return;
  Item* const own = &items[first];
  // A sample finds the middle well enough.
  Item low = own[0];
  Item high = own[0];
  for (int i = 1; i < count; i += 1 + count / 32) {
    low = low.min(own[i]);
    high = high.max(own[i]);
  }
  Index axis = 0;
  (high - low).head<3>().maxCoeff(&axis);
  const float middle = 0.5F * (low(axis) + high(axis));
  // Without a branch, which would fail half the time, this is four times as fast as std::partition.
  int below = 0;
  for (int i = 0; i < count; ++i) {
    const bool goes_first = own[i](axis) < middle;
    const Item item = own[i];
    own[i] = own[below];
    own[below] = item;
    below += goes_first ? 1 : 0;
  }
  if (std::min(below, count - below) <= count / 64) {  // Keeps the tree shallow, whatever the points.
    below = count / 2;
    std::nth_element(own, own + below, own + count,
                     [&](const Item& a, const Item& b) { return a(axis) < b(axis); });
  }
  build(items, first, below, most);
  nodes_[at] = {{}, static_cast<int>(nodes_.size()), 0};
  build(items, first + below, count - below, most);
}

void Soup::fit_boxes() {
  const int width = has_triangles() ? 3 : 1;
  for (Index n = std::ssize(nodes_) - 1; n >= 0; --n) {
    Node& node = nodes_[n];
    if (node.count == 0) {
      node.box = nodes_[n + 1].box.merged(nodes_[node.first].box);
      continue;
    }
    for (int i = width * node.first; i < width * (node.first + node.count); ++i)
      node.box.extend(points_.col(i));
    node.box = {node.box.min() - half_, node.box.max() + half_};
  }
}

[[gnu::always_inline]] inline Point Soup::offset_from(int item, const Point& point) const {
  if (!has_triangles()) {
    const Point p = point - broadcast(points_.col(item));
    return {beyond_interval(p.x, -half_.x(), half_.x()), beyond_interval(p.y, -half_.y(), half_.y()),
            beyond_interval(p.z, -half_.z(), half_.z())};
  }
  // From the face where the point lies over it, and otherwise from the nearest edge.
  const Triangle& triangle = triangles_[item];
  LaneMask over(true);
  Point nearest = {1e18F, 0, 0};
  Point p;
  for (int k = 0; k < 3; ++k) {
    p = point - broadcast(points_.col(3 * item + k));
    over = over && p.dot(broadcast(triangle.inward[k])) > 0;
    const Lanes share = xsimd::min(xsimd::max(p.dot(broadcast(triangle.reciprocals[k])), Lanes(0)), Lanes(1));
    const Point from_edge = p - broadcast(triangle.edges[k]) * share;
    nearest = select(from_edge.dot(from_edge) < nearest.dot(nearest), from_edge, nearest);
  }
  const Point normal = broadcast(triangle.normal);
  return select(over, normal * p.dot(normal), nearest);
}

template <bool ordered, class Leaf>
void Soup::descend(int node, const Point& point, const Lanes& squared_limit, const Leaf& leaf) const {
  if (nodes_[node].count > 0) return leaf(nodes_[node]);
  std::array<int, 2> children = {node + 1, nodes_[node].first};
  std::array<Lanes, 2> squares = {squared_distance(nodes_[children[0]].box, point),
                                  squared_distance(nodes_[children[1]].box, point)};
  const int nearer = ordered && !xsimd::any(squares[0] <= xsimd::min(squares[1], squared_limit)) ? 1 : 0;
  for (const int side : {nearer, 1 - nearer}) {
    if (xsimd::any(squares[side] <= squared_limit))
      descend<ordered>(children[side], point, squared_limit, leaf);
  }
}

LaneMask Soup::within(const Point& point, Lanes reach, bool roughly) const {
  Lanes limit = reach * reach;  // Negative in the lanes that are settled.
  descend<false>(0, point, limit, [&](const Node& leaf) {
    Lanes least = roughly ? squared_distance(leaf.box, point) : Lanes(1e36F);
    for (int i = 0; !roughly && i < leaf.count; ++i) {
      const Point from = offset_from(leaf.first + i, point);
      least = xsimd::min(least, from.dot(from));
    }
    limit = xsimd::select(least <= limit, Lanes(-1), limit);
  });
  return limit < 0;
}

Point Soup::offset(const Point& point, const Lanes& limit) const {
  Point nearest = {limit, 0, 0};
  Lanes least = limit * limit;
  descend<true>(0, point, least, [&](const Node& leaf) {
    for (int i = 0; i < leaf.count; ++i) {
      const Point from = offset_from(leaf.first + i, point);
      const Lanes squared = from.dot(from);
      nearest = select(squared < least, from, nearest);
      least = xsimd::min(least, squared);
    }
  });
  return nearest;
}

Soup::Rays Soup::cast_rays(const Vector3f& origin) const {
  Rays rays{0, 0};
  for (Index first = 0; first < kRays; first += kFloatLanes) {
    const Point direction = ray_directions(first);
    Lanes nearest = 1e30F;
    Lanes facing = 0;
    for (std::vector<int> open = {0}; !open.empty();) {
      const int at = open.back();
      const Node& node = nodes_[at];
      open.pop_back();
      Lanes enters = 0;
      Lanes leaves = nearest;
      for (int axis = 0; axis < 3; ++axis) {
        const Lanes inverse = 1 / (axis == 0 ? direction.x : axis == 1 ? direction.y : direction.z);
        const Lanes a = inverse * (node.box.min()(axis) - origin(axis));
        const Lanes b = inverse * (node.box.max()(axis) - origin(axis));
        enters = xsimd::max(enters, xsimd::min(a, b));
        leaves = xsimd::min(leaves, xsimd::max(a, b));
      }
      if (!xsimd::any(enters <= leaves * 1.00001F)) continue;
      if (node.count == 0) open.insert(open.end(), {at + 1, node.first});
      for (int i = node.first; i < node.first + node.count; ++i) {
        const Triangle& triangle = triangles_[i];
        const Lanes along = direction.dot(broadcast(triangle.normal));
        const Lanes distance = triangle.normal.dot(points_.col(3 * i) - origin) / along;
        LaneMask hits = distance > 0 && distance < nearest;
        for (int k = 0; k < 3; ++k)
          hits = hits && (broadcast(origin - points_.col(3 * i + k)) + direction * distance)
                                 .dot(broadcast(triangle.inward[k])) >= -1e-6F * distance;
        nearest = xsimd::select(hits, distance, nearest);
        facing = xsimd::select(hits, along, facing);
      }
    }
    rays.hit += static_cast<float>((lane_values(facing) != 0).count()) / kRays;
    rays.from_behind += static_cast<float>((lane_values(facing) > 0).count()) / kRays;
  }
  return rays;
}

}  // namespace gausskit
