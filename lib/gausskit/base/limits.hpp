#pragma once

#include "gausskit/base/types.hpp"

/// Every limit of size and nesting. docs/limits.md lists them for users.
namespace gausskit::limits {

constexpr Index record_bytes = 8'000'000;
constexpr Index table_columns = 100'000;
constexpr Index json_bytes = 2'000'000'000;
constexpr Index json_depth = 64;
constexpr Index kernel_terms = 64;
constexpr Index kernel_depth = 16;
constexpr Index kernel_parameters = 2'000;
constexpr double grid_points = 1e10;
constexpr Index frames = 100;
constexpr Index extra_columns = 100;
constexpr Index components = 10'000;
constexpr Index reproduction_steps = 1'000'000;
constexpr Index robot_links = 2'000;
constexpr Index planned_joints = 100;
constexpr Index obstacles = 100'000;
/// Triangles, points or cells of one shape. Their numbers must be exact in single precision.
constexpr Index shape_items = 10'000'000;
constexpr Index mesh_bytes = 1'000'000'000;
constexpr Index yaml_bytes = 1'000'000;
constexpr Index solid_spheres = 300'000;
constexpr Index trajectory_samples = 100'000;
constexpr Index trajectory_rows = 10'000'000;
/// Collisions are computed in single precision.
constexpr double coordinate = 1e6;
/// Squares and their products must stay finite.
constexpr double magnitude = 1e70;

}  // namespace gausskit::limits
