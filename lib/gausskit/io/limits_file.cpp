#include "gausskit/io/limits_file.hpp"

#include <yaml-cpp/yaml.h>

#include <map>
#include <numbers>

#include "gausskit/base/error.hpp"
#include "gausskit/base/limits.hpp"
#include "gausskit/base/text.hpp"
#include "gausskit/io/input.hpp"

namespace gausskit {
namespace {

/// The unit tags of xacro's YAML reader, in radians or metres.
const std::map<std::string, double> kUnits = {{"!radians", 1},   {"!degrees", std::numbers::pi / 180},
                                              {"!meters", 1},    {"!millimeters", 0.001},
                                              {"!foot", 0.3048}, {"!inches", 0.0254}};

void apply_entry(const YAML::Node& entry, const std::string& file, Joint& joint, const Monitor& monitor) {
  const auto fail = [&](const std::string& problem) {
    return Error("{}, line {}, joint {}: {}", file, entry.Mark().line + 1, quote(joint.name), problem);
  };
  Names keys = {"min_position", "angle_wraparound", "has_soft_limits", "k_position",
                "k_velocity",   "soft_lower_limit", "soft_upper_limit"};
  for (const char* kind : {"position", "velocity", "acceleration", "deceleration", "jerk", "effort"})
    keys.insert(keys.end(), {fmt::format("has_{}_limits", kind), fmt::format("max_{}", kind)});
  if (!entry.IsMap()) throw fail("expected keys such as max_velocity");
  for (const auto& item : entry) {
    const std::string& key = item.first.Scalar();
    if (std::ranges::count(keys, key) == 0)
      throw fail(fmt::format("unknown key {}; {}", quote(key), suggest_name(keys, key)));
  }
  // A value counts unless it is switched off.
  const auto value_of = [&](const std::string& key) -> std::optional<double> {
    const YAML::Node has = entry[fmt::format("has_{}_limits", key.substr(4))];
    if (has ? !has.as<bool>() : !entry[key]) return std::nullopt;
    if (!entry[key]) throw fail(key + " is missing");
    const auto value = parse_number(entry[key].Scalar());
    const double sign = key == "max_deceleration" ? -1 : 1;
    if (!value || (!key.ends_with("position") && sign * *value < 1e-9))
      throw fail(fmt::format("{} is {}, which is no such limit", key, quote(entry[key].Scalar())));
    // "?" and "!" mark plain and quoted values, and YAML's own tags come spelled out.
    const std::string& tag = entry[key].Tag();
    if (!tag.starts_with('!') || tag == "!") return sign * *value;
    if (!kUnits.contains(tag))
      throw fail(fmt::format("{} has the unknown unit {}; use !degrees or none", key, quote(tag)));
    return sign * *value * kUnits.at(tag);
  };
  if (const auto velocity = value_of("max_velocity")) joint.velocity = velocity;
  joint.acceleration = value_of("max_acceleration");
  if (const auto braking = value_of("max_deceleration"))
    joint.acceleration = std::min(*braking, joint.acceleration.value_or(*braking));
  const double lower = value_of("min_position").value_or(joint.lower);
  const double upper = value_of("max_position").value_or(joint.upper);
  if (lower < joint.lower - 1e-3 || upper > joint.upper + 1e-3)
    monitor.warn(fmt::format("{}: joint {} cannot go past the URDF's limits, {} to {}; change them there",
                             file, quote(joint.name), joint.lower, joint.upper));
  joint.lower = std::max(joint.lower, lower);
  joint.upper = std::min(joint.upper, upper);
  if (joint.lower > joint.upper) throw fail("the lower limit is above the upper");
}

}  // namespace

void apply_limits_file(const std::string& path, Robot& robot, const Monitor& monitor) {
  Input input(path);
  const std::string& file = input.name();
  const Names names = robot.joint_names(first_indices(std::ssize(robot.links)));
  try {
    const YAML::Node document = YAML::Load(input.read_all(limits::yaml_bytes));
    if (!document.IsMap() || !document["joint_limits"] || !document["joint_limits"].IsMap())
      throw Error("{}: expected MoveIt's joint_limits.yaml, with joints under the key joint_limits", file);
    Names unknown;
    for (const auto& entry : document["joint_limits"]) {
      const auto link = entry.first.Scalar().empty() ? std::nullopt : find_name(names, entry.first.Scalar());
      link ? apply_entry(entry.second, file, robot.links[*link].joint, monitor)
           : unknown.push_back(entry.first.Scalar());
    }
    if (unknown.size() == document["joint_limits"].size())
      throw Error("{}: it names none of this robot's joints, {}", file,
                  list_names(robot.joint_names(robot.movable)));
    for (const std::string& name : unknown)
      monitor.warn(fmt::format("{}: the robot has no joint {}; {}", file, quote(name),
                               suggest_name(robot.joint_names(robot.movable), name)));
  } catch (const YAML::Exception& error) {
    throw Error("{}, line {}: not valid YAML of joint limits: {}", file, error.mark.line + 1, error.msg);
  }
}

}  // namespace gausskit
