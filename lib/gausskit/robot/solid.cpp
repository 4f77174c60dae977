// A ball inside the solid, grown by the tightness, sticks out by no more than that. Such balls are added
// until every triangle is cut into pieces whose three corners, and so all of whose points, lie in one of
// them.
#include "gausskit/robot/solid.hpp"

#include <algorithm>
#include <numbers>

#include "gausskit/base/error.hpp"
#include "gausskit/base/limits.hpp"
#include "gausskit/base/random.hpp"

namespace gausskit {
namespace {

/// A prism round the polygon, whose corners run anticlockwise.
Soup prism(const Eigen::Matrix2Xd& polygon, double half_height) {
  Eigen::Matrix3Xd corners(3, 12 * polygon.cols());
  const Vector3d up(0, 0, half_height);
  for (Index i = 0; i < polygon.cols(); ++i) {
    const Vector3d a(polygon(0, i), polygon(1, i), 0);
    const Index next = (i + 1) % polygon.cols();
    const Vector3d b(polygon(0, next), polygon(1, next), 0);
    corners.middleCols<12>(12 * i) << up, a + up, b + up, -up, b - up, a - up, a - up, b - up, b + up, a - up,
        b + up, a + up;
  }
  return Soup::of_triangles(corners.cast<float>());
}

/// Round a circle, and no further from it than `excess`.
Eigen::Matrix2Xd polygon_round(double radius, double excess) {
  const double sides = std::max(6.0, std::ceil(std::numbers::pi / std::acos(radius / (radius + excess))));
  const Eigen::ArrayXd angles =
      Eigen::ArrayXd::LinSpaced(static_cast<Index>(sides), 1, sides) * (2 * std::numbers::pi / sides);
  Eigen::Matrix2Xd polygon(2, angles.size());
  polygon << angles.cos().transpose(), angles.sin().transpose();
  return polygon * (radius / std::cos(std::numbers::pi / sides));
}

class Coverer {
 public:
  Coverer(const Soup& surface, double tightness, std::string label)
      : surface_(surface),
        corners_(surface.points().cast<double>()),
        tightness_(tightness),
        rounding_(1e-6 * corners_.cwiseAbs().maxCoeff()),
        label_(std::move(label)) {
    double volume = 0;
    for (Index t = 0; t < count(); ++t) volume += (triangle(t).colwise() - corners_.col(0)).determinant();
    outward_ = volume < 0 ? -1 : 1;
  }

  std::vector<Sphere> run() {
    scatter();
    Indices near;
    for (Index t = 0; t < count(); ++t) {
      near = first_indices(std::ssize(spheres_));
      cover(triangle(t), normal(t), near);
    }
    return spheres_;
  }

 private:
  Index count() const { return corners_.cols() / 3; }
  Matrix3d triangle(Index t) const { return corners_.middleCols<3>(3 * t); }
  /// As long as twice the area.
  Vector3d normal(Index t) const {
    return outward_ * (corners_.col(3 * t + 1) - corners_.col(3 * t))
                          .cross(corners_.col(3 * t + 2) - corners_.col(3 * t));
  }

  bool holds(const Sphere& sphere, const Vector3d& point) const {
    return (point - sphere.centre).squaredNorm() <= std::pow(sphere.radius - rounding_, 2);
  }

  /// Starts from random points, the largest balls first: one triangle after another would crowd them.
  void scatter() {
    std::vector<double> areas(count());
    for (Index t = 0; t < count(); ++t) areas[t] = normal(t).norm() / 2 + (t > 0 ? areas[t - 1] : 0);
    Random random(0);
    std::vector<std::pair<Sphere, Vector3d>> candidates;
    for (double left = std::min(areas.back() / std::pow(4 * tightness_, 2), 3000.0); left > 0; --left) {
      const Index t = std::ranges::lower_bound(areas, random.uniform() * areas.back()) - areas.begin();
      const double root = std::sqrt(random.uniform());
      const double share = random.uniform();
      const Vector3d point = triangle(t) * Vector3d(1 - root, root * share, root * (1 - share));
      candidates.emplace_back(ball_under(point, normal(t)), point);
    }
    std::ranges::stable_sort(candidates, std::greater(),
                             [](const auto& entry) { return entry.first.radius; });
    for (const auto& entry : candidates) {
      if (std::ranges::none_of(spheres_, [&](const Sphere& sphere) { return holds(sphere, entry.second); }))
        spheres_.push_back(entry.first);
    }
  }

  /// `near` are the spheres that may touch the piece, and gains those that are added.
  void cover(const Matrix3d& piece, const Vector3d& normal, Indices& near) {
    const Vector3d middle = piece.rowwise().mean();
    const double reach = (piece.colwise() - middle).colwise().norm().maxCoeff();
    Indices nearer;
    bool holds_middle = false;
    for (const Index s : near) {
      const Sphere& sphere = spheres_[s];
      if ((middle - sphere.centre).squaredNorm() > std::pow(sphere.radius + reach, 2)) continue;
      if (holds(sphere, piece.col(0)) && holds(sphere, piece.col(1)) && holds(sphere, piece.col(2))) return;
      holds_middle = holds_middle || holds(sphere, middle);
      nearer.push_back(s);
    }
    const Index before = std::ssize(spheres_);
    const bool smallest = reach < 0.3 * tightness_;
    if (smallest || !holds_middle) {
      if (before == limits::solid_spheres)
        throw Error("{} needs more spheres than the limit of {}; give a larger --tightness", label_, before);
      nearer.push_back(before);
      spheres_.push_back(ball_under(middle, normal));
    }
    Index longest = 0;
    (piece - piece(Eigen::all, {1, 2, 0})).colwise().squaredNorm().maxCoeff(&longest);
    for (Index end = longest; !smallest && end <= longest + 1; ++end) {
      Matrix3d half = piece;
      half.col(end % 3) = 0.5 * (piece.col(longest) + piece.col((longest + 1) % 3));
      cover(half, normal, nearer);
    }
    for (Index s = before; s < std::ssize(spheres_); ++s) near.push_back(s);
  }

  /// The largest that holds everything within 0.4 tightness of a point of the surface.
  Sphere ball_under(const Vector3d& point, const Vector3d& normal) const {
    for (const double side : {-1, 1}) {
      const Vector3d inward = side * normal.normalized();
      // The lanes try depths at once, and then again between the deepest that fits and the next.
      double depth = 0;
      double room = 0;
      double step = 0.6 * surface_.bounds().sizes().minCoeff() / kFloatLanes;
      for (; step * kFloatLanes > 0.3 * tightness_ && !inward.isZero(); step /= kFloatLanes) {
        const Lanes depths = static_cast<float>(depth) + (lane_numbers() + 1) * static_cast<float>(step);
        const Point offsets = surface_.offset(broadcast(point) + broadcast(inward) * depths, depths);
        const auto rooms = lane_values(xsimd::sqrt(offsets.dot(offsets)));
        for (Index lane = 0; lane < kFloatLanes && rooms(lane) >= depth + step - 0.55 * tightness_; ++lane)
          std::tie(depth, room) = std::pair(depth + step, rooms(lane));
      }
      const Vector3d centre = point + depth * inward;
      // Faces may point the wrong way, and a mesh may have holes.
      if (room > 0 && surface_.cast_rays(centre.cast<float>()).hit > 0.8) return {centre, room + tightness_};
    }
    return {point, tightness_};
  }

  const Soup& surface_;
  Eigen::Matrix3Xd corners_;
  double tightness_, rounding_, outward_ = 1;
  std::string label_;
  std::vector<Sphere> spheres_;
};

std::vector<Sphere> cover_capsule(double half_length, double radius, double tightness) {
  const double steps = std::ceil(half_length / std::sqrt(tightness * (2 * radius + tightness)));
  std::vector<Sphere> spheres;
  for (double i = 0; i <= steps; ++i)
    spheres.push_back(
        {{0, 0, half_length * (2 * i / std::max(steps, 1.0) - 1)}, radius + (steps > 0 ? tightness : 0)});
  return spheres;
}

std::vector<Sphere> cover_shape(const Obstacle& shape, double tightness) {
  if (shape.soup) return Coverer(*shape.soup, tightness, shape.label).run();
  if (shape.cylinder)
    return Coverer(prism(polygon_round(shape.half.x(), 0.1 * tightness), shape.half.z()), 0.9 * tightness,
                   shape.label)
        .run();
  if (shape.half.head<2>().isZero(0)) return cover_capsule(shape.half.z(), shape.rounding, tightness);
  const Eigen::Matrix<double, 2, 4> square{{1, -1, -1, 1}, {1, 1, -1, -1}};
  return Coverer(prism(shape.half.head<2>().asDiagonal() * square, shape.half.z()), tightness, shape.label)
      .run();
}

}  // namespace

Solid::Solid(Obstacle shape, std::optional<double> tightness)
    : shape_(std::move(shape)),
      diagonal_(2 * shape_.rounding +
                (shape_.soup ? shape_.soup->bounds().diagonal().norm() : 2 * shape_.half.norm())),
      tightness_(tightness.value_or(std::max(kDefaultTightness, diagonal_ / 200))) {}

double Solid::tightness(Index level) const {
  // Finer than this, the spheres would be too many, or their margin no more than rounding.
  const double offset = shape_.soup ? shape_.soup->bounds().center().norm() : 0;
  return std::max(
      {tightness_ / std::pow(3, level), std::min(tightness_, diagonal_ / 800), 1e-4 * (offset + diagonal_)});
}

const std::vector<Sphere>& Solid::spheres(Index level) const {
  std::call_once(made_.at(level), [&] {
    spheres_[level] = cover_shape(shape_, tightness(level));
    for (Sphere& sphere : spheres_[level]) sphere.centre = shape_.pose * sphere.centre;
  });
  return spheres_[level];
}

}  // namespace gausskit
