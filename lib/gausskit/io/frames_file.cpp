#include "gausskit/io/frames_file.hpp"

#include <algorithm>
#include <map>

#include "gausskit/base/error.hpp"
#include "gausskit/base/limits.hpp"
#include "gausskit/base/text.hpp"
#include "gausskit/io/table/reader.hpp"

namespace gausskit {
namespace {

const Names kPoseColumns = {"x", "y", "z", "angle", "qw", "qx", "qy", "qz"};

/// Keeps `frame` at one pose. `linear` is empty where no orientation was given.
Frame still_frame(const std::string& name, const Vector& origin, const Matrix& linear) {
  const Index d = origin.size();
  Matrix3d axes = Matrix3d::Identity();
  if (linear.size() > 0) axes.topLeftCorner(d, d) = linear;
  if (!(std::abs(axes.determinant()) > 1e-9 * axes.colwise().norm().prod())) throw Error("its A is singular");
  Vector3d position = Vector3d::Zero();
  position.head(d) = origin;
  return {name, d, linear.size() > 0, {Pose(axes, position, d)}};
}

Matrix orientation_matrix(Index dimensions, std::optional<double> angle,
                          const std::optional<Quaterniond>& quaternion) {
  if (angle && dimensions == 3) throw Error("an angle turns a 2-D frame; in 3-D give a quaternion");
  if (quaternion && dimensions == 2)
    throw Error("a quaternion turns a 3-D frame; in 2-D give an angle, in radians");
  if (angle) return Eigen::Rotation2Dd(*angle).matrix();
  return quaternion ? Matrix(quaternion->matrix()) : Matrix();
}

Frame frame_from_json(const JsonView& view, const std::string& situation) {
  view.allow_keys({"name", "A", "b", "position", "angle", "quaternion_xyzw", "quaternion_wxyz"});
  const std::string& name = view["name"].text();
  if (view.find("b") && view.find("position")) view.fail("give b or position, not both");
  const JsonView place =
      view[view.find("b") || (view.find("A") && !view.find("position")) ? "b" : "position"];
  const Vector origin = place.vector();
  if (origin.size() != 2 && origin.size() != 3) place.fail("expected two or three numbers");
  const auto quaternion = read_quaternion(view);
  const auto angle = view.find("angle") ? std::optional(view["angle"].number()) : std::nullopt;
  if (view.find("A") && (angle || quaternion)) view.fail("give A, or an angle or quaternion, not both");
  const Matrix written = view.find("A") ? view["A"].matrix(origin.size(), origin.size()) : Matrix();
  try {
    return still_frame(name, origin,
                       written.size() > 0 ? written : orientation_matrix(origin.size(), angle, quaternion));
  } catch (const Error& error) {
    view.fail(fmt::format("the frame {} of {}: {}", quote(name), quote(situation), error.what()));
  }
}

std::vector<Situation> situations_from_json(Input& input) {
  const Json json = parse_json(input.read_all(limits::json_bytes), input.name());
  const JsonView root(json, input.name());
  std::vector<Situation> situations;
  for (const auto& [name, list] : json.is_array() ? decltype(root.members()){{"1", root}} : root.members()) {
    Situation& situation = situations.emplace_back(Situation{name});
    for (const JsonView& frame : list.elements()) situation.frames.push_back(frame_from_json(frame, name));
  }
  return situations;
}

/// The pose columns that the table has. Any other column of numbers is likely one of them misspelt.
Indices pose_columns(const Table& table) {
  Names known = kPoseColumns;
  known.insert(known.end(), {"demo", "frame", "t"});
  Indices found;
  for (Index c = 0; c < table.width(); ++c) {
    const std::string& name = table.layout().columns[c];
    if (find_name(kPoseColumns, name)) {
      found.push_back(c);
    } else if (!name.empty() && table.rows() > 0 && any_number(table.cell(0, c))) {
      require_name(known, name, table.layout().file + ": unknown column");
    }
  }
  return found;
}

std::vector<Situation> situations_from_table(const Table& table) {
  const Layout& layout = table.layout();
  const Index name_column = layout.require("frame");
  const auto demo_column = layout.find("demo");
  const auto time_column = layout.find("t");
  layout.require(Names{"x", "y"});
  const Indices columns = pose_columns(table);
  table.reject_totals_row({});
  std::vector<Situation> situations;
  std::map<std::string, Index> places;
  for (Index row = 0; row < table.rows(); ++row) {
    const std::string demo(demo_column ? table.cell(row, *demo_column) : "1");
    const std::string name(table.cell(row, name_column));
    if (demo.empty() || name.empty())
      table.fail(row, demo.empty() ? *demo_column : name_column, "the cell is empty");
    const auto [place, is_new] = places.emplace(demonstration_key(demo), std::ssize(situations));
    if (is_new) situations.push_back({demo});
    const auto fail = [&](std::string_view why) {
      table.fail(row, name_column, fmt::format("the frame {} of {}: {}", quote(name), quote(demo), why));
    };

    std::vector<std::pair<std::string, double>> values;
    for (const Index c : columns) {
      const bool may_be_empty = *find_name(kPoseColumns, layout.columns[c]) >= 3;
      if (!may_be_empty || !table.cell(row, c).empty())
        values.emplace_back(layout.columns[c], table.number(row, c));
    }
    Frame frame;
    try {
      frame = frame_from_columns(name, values);
    } catch (const Error& error) {
      fail(error.what());
    }
    if (time_column && !table.cell(row, *time_column).empty())
      frame.times = {table.number(row, *time_column)};
    std::vector<Frame>& frames = situations[place->second].frames;
    const auto earlier =
        std::ranges::find(frames, fold_name(name), [](const Frame& other) { return fold_name(other.name); });
    if (earlier == frames.end()) {
      frames.push_back(std::move(frame));
      continue;
    }
    if (frame.times.empty() || earlier->times.empty())
      fail("it stands twice; a frame that moves needs a time t in each row");
    if (frame.times[0] < earlier->times.back()) fail("its time runs backwards");
    if (frame.oriented != earlier->oriented) fail("only some of its rows have an orientation");
    earlier->times.push_back(frame.times[0]);
    earlier->poses.push_back(frame.poses[0]);
  }
  return situations;
}

}  // namespace

Quaterniond unit_quaternion(const Quaterniond& written) {
  if (std::abs(written.norm() - 1) > 0.05)
    throw Error("the quaternion has length {:.4g}, far from 1", written.norm());
  return written.normalized();
}

std::optional<Quaterniond> read_quaternion(const JsonView& object) {
  const auto last = object.find("quaternion_xyzw");
  const auto first = object.find("quaternion_wxyz");
  if (first && last) object.fail("give quaternion_xyzw or quaternion_wxyz, not both");
  if (!first && !last) return std::nullopt;
  const JsonView& written = first ? *first : *last;
  const Vector q = written.vector(4);
  try {
    return unit_quaternion(first ? Quaterniond(q(0), q(1), q(2), q(3)) : Quaterniond(q(3), q(0), q(1), q(2)));
  } catch (const Error& error) {
    written.fail(error.what());
  }
}

std::string demonstration_key(std::string_view name) {
  const auto number = any_number(name);
  return number && name.size() < 16 ? fmt::format("{}", *number) : fold_name(name);
}

Frame frame_from_columns(const std::string& name,
                         const std::vector<std::pair<std::string, double>>& columns) {
  Vector values = Vector::Constant(std::ssize(kPoseColumns), NAN);
  for (const auto& [column, value] : columns)
    values(require_name(kPoseColumns, column, "unknown column")) = value;
  if (values.head(2).hasNaN()) throw Error("it needs x and y");
  std::optional<Quaterniond> quaternion;
  if (!values.tail(4).array().isNaN().all()) {
    if (values.tail(4).hasNaN()) throw Error("a quaternion needs all of qw, qx, qy and qz");
    quaternion = unit_quaternion({values(4), values(5), values(6), values(7)});
  }
  const Index dimensions = std::isnan(values(2)) ? 2 : 3;
  return still_frame(
      name, values.head(dimensions),
      orientation_matrix(dimensions, std::isnan(values(3)) ? std::nullopt : std::optional(values(3)),
                         quaternion));
}

std::vector<Situation> read_situations(const std::string& path, DecimalMark mark) {
  auto input = std::make_unique<Input>(path);
  const std::string name = input->name();
  const std::string_view start = input->peek(4096);
  const size_t first = start.find_first_not_of(" \t\r\n\xEF\xBB\xBF");
  const bool is_json = path.ends_with(".json") ||
                       (first != std::string_view::npos && (start[first] == '{' || start[first] == '['));
  std::vector<Situation> situations =
      is_json ? situations_from_json(*input)
              : situations_from_table(TableReader(std::move(input), mark).read_all());
  if (situations.empty()) throw Error("{}: there are no frames", name);
  return situations;
}

}  // namespace gausskit
