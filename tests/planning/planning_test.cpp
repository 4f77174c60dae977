#include "gausskit/planning/collision_cost.hpp"
#include "gausskit/planning/limit_cost.hpp"
#include "gausskit/planning/pose_cost.hpp"
#include "gausskit/planning/solver.hpp"
#include "gausskit/planning/timing.hpp"
#include "gausskit/robot/verification.hpp"
#include "support/checks.hpp"

namespace gausskit {
namespace {

Isometry3d random_pose(Random& random, double reach) {
  return Eigen::Translation3d(Vector3d(reach * random.normals(3))) * rotation_exp(random.normals(3));
}

/// Five joints on three variables: one slides, one mimics, and one starts a branch.
Chain random_chain(Random& random) {
  Robot robot{{{.name = "base"}}};
  for (Index l = 1; l <= 5; ++l) {
    Link link{"link",
              l == 5 ? 1 : l - 1,
              {"joint", l == 2 ? Joint::Kind::Prismatic : Joint::Kind::Revolute, random_pose(random, 0.3),
               random.normals(3).normalized()}};
    if (l >= 4) link.joint.mimic = {l == 4 ? 1 : 3, -0.7, 0.2};
    for (int s = 0; s < 6; ++s) link.spheres.push_back({0.1 * random.normals(3), 0.02});
    robot.links.push_back(link);
  }
  return {robot, {3, 1, 2}, {}};
}

std::vector<Obstacle> every_shape(Random& random) {
  return {{"box", false, {0.1, 0.2, 0.05}, 0, random_pose(random, 0.5)},
          {"cylinder", true, {0.1, 0.1, 0.2}, 0, random_pose(random, 0.5)},
          {"capsule", false, {0, 0, 0.2}, 0.1, random_pose(random, 0.5)}};
}

Quaterniond tool_orientation(Collider& collider, const GpTrajectory& trajectory, double s) {
  Matrix taylor;
  trajectory.path().expand(s, taylor);
  collider.set_all(taylor.col(0));
  ToolMotion motion(taylor.rows());
  motion.update(collider, collider.workspace().chain.mounts.back());
  return Quaterniond(
      (Matrix3d() << first_lane(motion.frame.x), first_lane(motion.frame.y), first_lane(motion.frame.z))
          .finished());
}

}  // namespace

TEST_CASE("a shape's normal is the gradient of its distance, inside and out") {
  Random random(9);
  for (const Obstacle& obstacle : every_shape(random)) {
    const Shape shape(obstacle, 0);
    const auto at = [&](const Vector& p) { return shape.separation(broadcast(p), 1e9F); };
    for (const Vector3d& local : {Vector3d(0.03, -0.01, 0.01), Vector3d(0.01, 0.02, -0.19),
                                  Vector3d(-0.4, 0.3, 0.5), Vector3d(0.02, -0.5, 0.01)}) {
      const Vector point = obstacle.pose * local;
      const Separation found = at(point);
      const Matrix expected = finite_differences(
          [&](const Vector& p) { return Vector::Constant(1, at(p).distance.get(0)); }, point, 1e-3);
      CHECK(relative_gap(Matrix{{found.normal.x.get(0), found.normal.y.get(0), found.normal.z.get(0)}},
                         expected) < 2e-3);
    }
  }
}

TEST_CASE("the path is the interpolation of the process") {
  for (const Index order : {2, 3}) {
    const GpTrajectory trajectory{order, Random(10).normals(2 * order, 4)};
    Matrix taylor;
    trajectory.path().expand(1.3, taylor);
    const Matrix expected = trajectory.states.middleCols(1, 2).reshaped(2, 2 * order) *
                            GaussMarkov(order).interpolation(0.3, 1).transpose();
    CHECK(relative_gap(taylor.leftCols(2), expected.leftCols(2)) < 1e-10);
  }
}

TEST_CASE("a soup finds the nearest of its points and triangles") {
  Random random(5);
  const Eigen::Matrix3Xf corners = random.normals(3, 600).cast<float>();
  const Soup points = Soup::of_boxes(corners, {0, 0, 0});
  const Soup triangles = Soup::of_triangles(corners.leftCols(30));
  Matrix samples(3, 0);
  for (double a = 0; a <= 60; ++a) {
    for (double b = 0; a + b <= 60; ++b) {
      samples.conservativeResize(3, samples.cols() + 10);
      for (Index t = 0; t < 10; ++t)
        samples.col(samples.cols() - 1 - t) =
            corners.middleCols<3>(3 * t).cast<double>() * Vector3d(a, b, 60 - a - b) / 60;
    }
  }
  for (int i = 0; i < 100; ++i) {
    const Vector3d p = 1.5 * random.normals(3);
    const double to_points = (corners.cast<double>().colwise() - p).colwise().norm().minCoeff();
    CHECK(first_lane(points.offset(broadcast(p), 100)).norm() == doctest::Approx(to_points).epsilon(1e-5));
    CHECK(xsimd::all(points.within(broadcast(p), static_cast<float>(1.001 * to_points), false)));
    CHECK(!xsimd::any(points.within(broadcast(p), static_cast<float>(0.999 * to_points), false)));
    const double excess = (samples.colwise() - p).colwise().norm().minCoeff() -
                          first_lane(triangles.offset(broadcast(p), 100)).norm();
    CHECK((excess > -1e-5 && excess < 0.04));
  }
}

TEST_CASE("the gradient of every cost matches finite differences") {
  Random random(11);
  const Chain chain = random_chain(random);
  const Workspace workspace(chain, every_shape(random), Vector::Constant(3, -5), Vector::Constant(3, 5), 0,
                            {{chain.mounts.back(), {1, 0, 0}, {0, 0, 1}, 1}});
  Collider collider(workspace);
  for (const Index order : {2, 3}) {
    const GpTrajectory at{order, 0.5 * random.normals(3 * order, 4)};
    CollisionCost collisions(collider, at, 0.5, 1);
    collisions.add_check(1.23);
    LimitCost limits(Vector::Constant(3, -0.2), Vector::Constant(3, 0.1), Vector::Constant(3, 0.2), 5);
    PoseCost poses(collider, at, chain.mounts.back(), 0.3);
    for (const double s : Vector::LinSpaced(20, 0, 3)) {
      const Aim aim{Vector3d(random.normals(3)),
                    rotation_exp(0.1 * random.normals(3)) * tool_orientation(collider, at, s)};
      poses.add_pose(s, {aim, random_covariance(random, 3, 6), 0.01 * random_covariance(random, 3, 6)});
    }
    for (const std::vector<Cost*>& costs : {std::vector<Cost*>{}, {&limits}, {&collisions}, {&poses}}) {
      const Solver solver(SolverKind::Gpmp2, at, costs.empty() ? 1 : 1e6, costs);
      Linearization sum(at, false);
      const auto cost = [&](const Vector& inner) {
        GpTrajectory moved = at;
        moved.states.middleCols(1, 2).reshaped() = inner;
        solver.linearize(moved, sum);
        return Vector::Constant(1, sum.cost);
      };
      const Matrix expected =
          finite_differences(cost, at.states.middleCols(1, 2).reshaped(), 1e-3).transpose();
      solver.linearize(at, sum);
      CHECK(expected.norm() > 0.1);
      CHECK(relative_gap(sum.gradient.middleCols(1, 2).reshaped(), expected) < 3e-3);
    }
  }
}

TEST_CASE("a path is proved free only if dense sampling finds no contact") {
  Random random(12);
  Index proved = 0;
  Index refused = 0;
  for (int trial = 0; trial < 300; ++trial) {
    const Chain chain = random_chain(random);
    const SplinePath path{3, 0.4 * random.normals(3, 4)};
    const Workspace workspace(chain, every_shape(random), path.controls.rowwise().minCoeff(),
                              path.controls.rowwise().maxCoeff(), 0);
    Collider collider(workspace);
    bool touches = false;
    Matrix taylor;
    for (int i = 0; i <= 500 && !touches; ++i) {
      path.expand(i / 500.0, taylor);
      touches = find_contact(collider, taylor.col(0)).has_value();
    }
    const bool free = find_collisions(collider, path, Vector::Zero(3)).empty();
    CHECK(!(free && touches));
    proved += free ? 1 : 0;
    refused += !free && !touches ? 1 : 0;
  }
  CHECK(proved > 20);
  CHECK(refused < 5);
}

TEST_CASE("a straight move is timed near its closed form") {
  const SplinePath path = stopping_at(Matrix{{0, 4}}, 2).path();
  const Vector one = Vector::Ones(1);
  const Vector fast = 9 * one;
  CHECK(time_path(path, {fast, one})->duration == doctest::Approx(4).epsilon(0.02));
  CHECK(time_path(path, {one, one})->duration == doctest::Approx(5).epsilon(0.02));
  CHECK(!time_path(path, {.velocity_limits = one, .acceleration_limits = one, .duration = 4.9}));
}

}  // namespace gausskit
