#include "gausskit/io/obstacle_json.hpp"

#include <chrono>

#include "gausskit/base/error.hpp"
#include "gausskit/base/limits.hpp"
#include "gausskit/base/text.hpp"
#include "gausskit/io/frames_file.hpp"
#include "gausskit/io/mesh_file.hpp"

namespace gausskit {
namespace {

/// One number or three.
Vector3d json_scale(const std::optional<JsonView>& view) {
  if (!view) return Vector3d::Ones();
  Vector3d scale = view->value().is_number() ? Vector3d::Constant(json_positive(*view))
                                             : Vector3d(json_coordinates(*view, 3));
  if (scale.prod() == 0) view->fail("a scale is 0");
  return scale;
}

Eigen::Matrix3Xf listed_points(const JsonView& list, bool flat) {
  if (std::ssize(list.value()) > limits::shape_items)
    list.fail(fmt::format("more than the limit of {}", limits::shape_items));
  Eigen::Matrix3Xf points(3, list.value().size());
  Index next = 0;
  for (const JsonView& point : list.elements()) points.col(next++) = json_point(point, flat, 0).cast<float>();
  return points;
}

/// The indices of the cells that are not 0, from rows along x, or from layers of such rows.
Eigen::Matrix3Xf marked_cells(const JsonView& cells, bool layered) {
  std::vector<float> indices;
  const std::vector<JsonView> layers = layered ? cells.elements() : std::vector{cells};
  std::optional<Index> width;
  for (size_t z = 0; z < layers.size(); ++z) {
    const std::vector<JsonView> rows = layers[z].elements();
    for (size_t y = 0; y < rows.size(); ++y) {
      const Vector row = rows[y].vector(width);
      width = row.size();
      for (Index x = 0; x < row.size(); ++x) {
        if (row(x) != 0)
          indices.insert(indices.end(),
                         {static_cast<float>(x), static_cast<float>(y), static_cast<float>(z)});
      }
    }
  }
  if (std::ssize(indices) > 3 * limits::shape_items)
    cells.fail(fmt::format("more occupied cells than the limit of {}", limits::shape_items));
  return Eigen::Matrix3Xf::Map(indices.data(), 3, std::ssize(indices) / 3);
}

}  // namespace

Vector json_coordinates(const JsonView& view, std::optional<Index> size) {
  Vector values = view.vector(size);
  if ((values.array().abs() > limits::coordinate).any())
    view.fail(fmt::format("a value is beyond the limit of {}", limits::coordinate));
  return values;
}

double json_length(const JsonView& view) {
  const double value = view.number();
  if (value < 0 || value > limits::coordinate)
    view.fail(fmt::format("{} must be from 0 to {}", value, limits::coordinate));
  return value;
}

double json_positive(const JsonView& view) {
  if (view.number() < 1e-9) view.fail(fmt::format("{} must be positive", view.number()));
  return view.number();
}

Vector3d json_point(const JsonView& view, bool flat, double z) {
  const Vector values = json_coordinates(view, flat && view.elements().size() == 2 ? 2 : 3);
  return {values(0), values(1), values.size() == 3 ? values(2) : z};
}

std::optional<Quaterniond> json_orientation(const JsonView& object) {
  const std::optional<Quaterniond> quaternion = read_quaternion(object);
  const auto angle = object.find("angle");
  return angle ? Eigen::AngleAxisd(angle->number(), Vector3d::UnitZ()) *
                     quaternion.value_or(Quaterniond::Identity())
               : quaternion;
}

std::shared_ptr<const Soup> ObstacleReader::read_soup(const JsonView& view, const std::string& kind,
                                                      const std::string& from, bool flat) {
  const std::string inline_key = kind == "grid" ? "cells" : "points";
  const auto listed = view.find(inline_key);
  if (kind != "mesh" && listed.has_value() == view.find("file").has_value())
    view.fail("give either file or " + inline_key);
  const Vector3d scale =
      kind == "grid" ? Vector3d::Constant(json_positive(view["resolution"])) : json_scale(view.find("scale"));
  const bool layered = listed && kind == "grid" && listed->value().contains("/0/0/0"_json_pointer);
  const bool endless = flat || (listed && kind == "grid" && !layered);
  const auto boxes = [&](Eigen::Matrix3Xf points) -> std::shared_ptr<const Soup> {
    if (points.cols() == 0) return nullptr;
    const auto started = std::chrono::steady_clock::now();
    if (kind == "grid" && (points.array() != points.array().round()).any())
      throw Error("a grid's file must hold whole indices of cells");
    Eigen::Vector3f half = Eigen::Vector3f::Constant(kind == "grid" ? 0.5F : 0);
    points = scale.cast<float>().asDiagonal() * (points.colwise() + half);
    if (!(points.cwiseAbs().maxCoeff() <= limits::coordinate))
      throw Error("a point is beyond the limit of {}", limits::coordinate);
    half *= static_cast<float>(scale.x());
    if (endless) half.z() = kEndless;
    auto soup = std::make_shared<const Soup>(Soup::of_boxes(points, half));
    seconds += std::chrono::duration<double>(std::chrono::steady_clock::now() - started).count();
    return soup;
  };
  if (listed) return boxes(kind == "grid" ? marked_cells(*listed, layered) : listed_points(*listed, flat));
  const std::string& name = view["file"].text();
  try {
    const std::string path = locate_resource(name, from, package_paths_);
    auto& soup = soups_[fmt::format("{} {} {} {} {} {}", kind, flat, scale.x(), scale.y(), scale.z(), path)];
    if (soup) return soup;
    files.push_back(path);
    return soup = kind == "mesh" ? std::make_shared<const Soup>(read_mesh(path, scale))
                                 : boxes(read_points(path, flat, mark_));
  } catch (const Error& error) {
    view["file"].fail(error.what());
  }
}

std::optional<Obstacle> ObstacleReader::read(const JsonView& view, const std::string& from,
                                             const std::string& place, bool flat, const Names& further_keys) {
  static const Names types = {"box", "sphere", "cylinder", "capsule", "mesh", "points", "grid"};
  static const std::array<Names, 7> own_keys = {Names{"size"},
                                                {"radius"},
                                                {"radius", "length"},
                                                {"radius", "length"},
                                                {"file", "scale"},
                                                {"file", "points", "radius", "scale"},
                                                {"file", "cells", "resolution"}};
  const std::string& written = view["type"].text();
  const auto type = find_name(types, written);
  if (!type)
    view["type"].fail(fmt::format("unknown type {}; {}", quote(written), suggest_name(types, written)));
  Names keys = {"type", "name", "position", "angle", "quaternion_xyzw", "quaternion_wxyz"};
  for (const Names* more : {&own_keys[*type], &further_keys})
    keys.insert(keys.end(), more->begin(), more->end());
  view.allow_keys(keys);
  const std::string& kind = types[*type];
  const bool many = *type >= 4;
  const auto name = view.find("name");
  Obstacle obstacle{name ? "obstacle " + quote(name->text())
                         : fmt::format("{}, a {}", place, kind == "points" ? "cloud" : kind),
                    kind == "cylinder"};
  if (!many || view.find("position")) obstacle.pose.translation() = json_point(view["position"], flat, 0);
  if (const auto orientation = json_orientation(view)) obstacle.pose.linear() = orientation->matrix();
  if (many) {
    obstacle.soup = read_soup(view, kind, from, flat);
    if (!obstacle.soup) return std::nullopt;
    if (const auto radius = view.find("radius")) obstacle.rounding = json_length(*radius);
    return obstacle;
  }
  if (kind == "box") {
    obstacle.half = 0.5 * json_point(view["size"], flat, 2 * kEndless);
    if (obstacle.half.minCoeff() < 0) view["size"].fail("a size is negative");
    return obstacle;
  }
  const double radius = json_length(view["radius"]);
  if (kind != "sphere")
    obstacle.half.z() = flat && !view.find("length") ? kEndless : 0.5 * json_length(view["length"]);
  if (obstacle.cylinder) {
    obstacle.half.head<2>().setConstant(radius);
  } else {
    obstacle.rounding = radius;
  }
  return obstacle;
}

}  // namespace gausskit
