#include "gausskit/plot/planning_figures.hpp"

#include <algorithm>
#include <numbers>

#include "gausskit/robot/collider.hpp"

namespace gausskit {
namespace {

constexpr Index kSteps = 192;

/// The outline of a convex shape, from its furthest point in each direction of the plane.
template <class Furthest>
void add_outline(Layer& layer, const Plane& plane, const Furthest& furthest) {
  constexpr Index directions = 32;
  layer.data.conservativeResize(layer.data.rows() + directions + 2, 2);
  auto rows = layer.data.bottomRows(directions + 2);
  for (Index i = 0; i <= directions; ++i) {
    const double angle = 2 * std::numbers::pi * (static_cast<double>(i) + 0.5) / directions;
    const Vector3d point = furthest(
        Vector3d(std::cos(angle) * Vector3d::Unit(plane[0]) + std::sin(angle) * Vector3d::Unit(plane[1])));
    rows.row(i) = point(plane);
  }
  rows.bottomRows(1).setConstant(NAN);
}

Vector3d furthest_point(const Obstacle& obstacle, const Vector3d& direction) {
  const Vector3d local = obstacle.pose.linear().transpose() * direction;
  Vector3d corner =
      (obstacle.half.array() < kEndless).select(obstacle.half.array(), 0) * local.array().sign();
  if (obstacle.cylinder) corner.head<2>() = obstacle.half.x() * local.head<2>().normalized();
  return obstacle.pose * corner + obstacle.rounding * direction;
}

Layer soup_layer(const Obstacle& obstacle, const Plane& plane) {
  const Eigen::Matrix3Xf& all = obstacle.soup->points();
  const auto placed = [&](Index i) { return (obstacle.pose * all.col(i).cast<double>())(plane).eval(); };
  const bool triangles = obstacle.soup->has_triangles();
  const Indices shown = thinned(all.cols() / (triangles ? 3 : 1), 4000);
  Layer layer{triangles ? Mark::Thin : Mark::Points,
              Matrix::Constant(std::ssize(shown) * (triangles ? 5 : 1), 2, NAN), kGrey};
  for (Index i = 0; i < std::ssize(shown); ++i) {
    for (Index k = 0; triangles && k < 4; ++k) layer.data.row(5 * i + k) = placed(3 * shown[i] + k % 3);
    if (!triangles) layer.data.row(i) = placed(shown[i]);
  }
  return layer;
}

/// Per configuration, the centre of every node of the chain, and then the tool or else the furthest part.
std::vector<Matrix> place_nodes(const Problem& problem, const Matrix& configurations) {
  const Chain& chain = problem.chain();
  const Chain::Mount* tool = problem.path        ? &problem.path->tool
                             : problem.goal_pose ? &problem.goal_pose->tool
                                                 : nullptr;
  const Workspace empty(chain, {}, configurations.rowwise().minCoeff(), configurations.rowwise().maxCoeff(),
                        0);
  Collider collider(empty);
  std::vector<Matrix> all;
  for (Index i = 0; i < configurations.cols(); ++i) {
    collider.set_all(configurations.col(i));
    Matrix& centres = all.emplace_back(3, chain.nodes.size() + 1);
    centres.rightCols(1) = first_lane(
        tool != nullptr ? collider.frame(tool->body()).apply(tool->pose.translation().cast<float>())
                        : collider.centre(chain.parts[0].root));
    for (Index n = 0; n + 1 < centres.cols(); ++n) centres.col(n) = first_lane(collider.centre(n));
  }
  return all;
}

Panel scene_panel(const Problem& problem, const std::vector<Matrix>& centres, const Plane& plane) {
  const Chain& chain = problem.chain();
  Panel panel{problem.name, std::string(1, "xyz"[plane[0]]), std::string(1, "xyz"[plane[1]]), {}, true};
  // Of many spheres, the largest show the shape.
  Indices spheres;
  for (const Chain::Part& part : chain.parts) {
    Indices own = first_indices(std::ssize(chain.nodes));
    std::erase_if(own, [&](Index n) {
      return chain.nodes[n].children > 0 || chain.nodes[n].part != chain.nodes[part.root].part;
    });
    std::ranges::stable_sort(own, std::greater(), [&](Index n) { return chain.nodes[n].radius; });
    spheres.insert(spheres.end(), own.begin(), own.begin() + std::min<Index>(std::ssize(own), 30));
  }
  const auto add_robot = [&](Index step, Index colour) {
    Layer& layer = panel.layers.emplace_back(Layer{Mark::Area, {}, colour});
    for (const Index n : spheres) {
      add_outline(layer, plane, [&](const Vector3d& direction) -> Vector3d {
        return centres[step].col(n) + chain.nodes[n].radius * direction;
      });
    }
  };
  const Index count = std::ssize(centres);
  const Indices steps = thinned(count, std::clamp<Index>(1200 / std::ssize(spheres), 2, 100));
  Matrix swept(steps.size() * spheres.size(), 3);
  Index next = 0;
  for (const Index i : steps) {
    for (const Index n : spheres)
      swept.row(next++) << centres[i](plane[0], n), centres[i](plane[1], n), chain.nodes[n].radius;
  }
  panel.layers.push_back({Mark::Shade, swept});
  Layer obstacles{Mark::Solid, {}, kGrey};
  for (const Index o : thinned(std::ssize(problem.obstacles), 1000)) {
    if (const Obstacle& obstacle = problem.obstacles[o]; obstacle.soup) {
      panel.layers.push_back(soup_layer(obstacle, plane));
      continue;
    }
    add_outline(obstacles, plane,
                [&](const Vector3d& direction) { return furthest_point(problem.obstacles[o], direction); });
  }
  panel.layers.push_back(obstacles);
  add_robot(0, 2);
  add_robot(count - 1, 1);
  const Matrix tip = Matrix::NullaryExpr(
      count, 2, [&](Index i, Index c) { return centres[i](plane[c], centres[i].cols() - 1); });
  if (const auto& path = problem.path) {
    const Indices shown = thinned(path->times.size(), 1000);
    const Matrix wanted = Matrix::NullaryExpr(std::ssize(shown), 2, [&](Index i, Index c) {
      return (*path->poses[shown[i]].aim.position)(plane[c]);
    });
    panel.layers.push_back({Mark::Line, wanted, 4, plane[1] == 1 ? "path" : ""});
  }
  if (count > 2) panel.layers.push_back({Mark::Line, tip, 0});
  panel.layers.push_back({Mark::Points, tip.topRows(1), 2, plane[1] == 1 ? "start" : ""});
  panel.layers.push_back({Mark::Points, tip.bottomRows(1), 1, plane[1] == 1 ? "goal" : ""});
  return panel;
}

}  // namespace

Figure plan_figure(const Problem& problem, const Plan& plan) {
  const Index d = problem.start.size();
  Matrix states = columns_of({problem.start, problem.goal});
  const Vector times = Vector::LinSpaced(kSteps, 0, plan.trajectory ? plan.trajectory->timing.duration : 0);
  if (plan.trajectory) {
    states.resize(3 * d, kSteps);
    Matrix state;
    for (Index i = 0; i < kSteps; ++i) {
      plan.trajectory->at(times(i), state);
      states.col(i) = state.leftCols(3).reshaped();
    }
  }
  const std::vector<Matrix> centres = place_nodes(problem, states.topRows(d));
  const bool flat = std::ranges::all_of(centres, [&](const Matrix& placed) {
    return (placed.row(2).array() - centres[0](2, 0)).abs().maxCoeff() < 1e-5;
  });
  Figure figure;
  for (const Plane& plane : planes_in(flat ? 2 : 3)) figure.push_back(scene_panel(problem, centres, plane));
  const Names quantities = {"position", "velocity", "acceleration"};
  for (Index k = 0; plan.trajectory && k < 3; ++k) {
    Panel& panel = figure.emplace_back(Panel{"", "t", quantities[k]});
    for (Index j = 0; j < d; ++j) {
      panel.layers.push_back({Mark::Line, columns_of({times, states.row(k * d + j)}), j,
                              k == 0 && d <= 7 ? problem.chain().joint_names[j] : ""});
    }
  }
  return figure;
}

}  // namespace gausskit
