#include "gausskit/io/problem_file.hpp"

#include <algorithm>

#include "gausskit/base/error.hpp"
#include "gausskit/base/limits.hpp"
#include "gausskit/base/text.hpp"
#include "gausskit/io/input.hpp"
#include "gausskit/io/obstacle_json.hpp"

namespace gausskit {
namespace {

/// The least and greatest corner, from {"min", "max"}, a [low, high] per axis, or the two corners.
Matrix read_bounds(const JsonView& view, const Vector& start) {
  const Index d = start.size();
  Matrix bounds(d, 2);
  if (view.value().is_object()) {
    view.allow_keys({"min", "max"});
    bounds << json_coordinates(view["min"], d), json_coordinates(view["max"], d);
  } else if (d == 3 && view.elements().size() == 2) {
    bounds = view.matrix(2, d).transpose();
  } else {
    bounds = view.matrix(d, 2);
    const auto holds = [&](const Matrix& box) {
      return (box.col(0).array() < box.col(1).array() && box.col(0).array() <= start.array() &&
              start.array() <= box.col(1).array())
          .all();
    };
    if (d == 2 && !holds(bounds) && holds(bounds.transpose())) bounds.transposeInPlace();
  }
  if ((bounds.col(0).array() >= bounds.col(1).array()).any())
    view.fail("each lower bound must be below its upper bound, as in [[x0, x1], [y0, y1]]");
  return bounds;
}

Robot read_ball(const JsonView& view) {
  const Vector start = json_coordinates(view[view.find("start") || !view.find("goal") ? "start" : "goal"]);
  if (start.size() != 2 && start.size() != 3)
    view["start"].fail(
        fmt::format("{}, but a ball has 2 or 3; for a robot, give --robot", counted(start.size(), "number")));
  const double radius = view.find("radius") ? json_length(view["radius"]) : 0;
  Robot ball = ball_robot(start.size(), radius);
  if (!view.find("bounds")) return ball;
  const Matrix bounds = read_bounds(view["bounds"], start);
  for (Index d = 0; d < start.size(); ++d) {
    Joint& joint = ball.links[d + 1].joint;
    joint.lower = bounds(d, 0);
    joint.upper = bounds(d, 1);
    joint.soft_lower = std::min(joint.lower + radius, bounds.row(d).mean());
    joint.soft_upper = std::max(joint.upper - radius, bounds.row(d).mean());
  }
  return ball;
}

Index joint_place(const JsonView& view, const Names& names, const std::string& name) {
  const auto found = find_name(names, name);
  if (!found)
    view.fail(fmt::format("there is no joint {} to choose here; {}", quote(name), suggest_name(names, name)));
  return *found;
}

/// One number for all joints, a list, or an object by name.
void read_joint_limits(const std::optional<JsonView>& view, const Names& joints, Vector& limits) {
  if (!view) return;
  if (view->value().is_number()) {
    limits.setConstant(json_positive(*view));
  } else if (view->value().is_object()) {
    for (const auto& [name, value] : view->members())
      limits(joint_place(*view, joints, name)) = json_positive(value);
  } else {
    view->vector(limits.size());
    std::ranges::transform(view->elements(), limits.begin(), json_positive);
  }
}

/// Of a ball, the last.
Index link_named(const Robot& robot, const std::string& name) {
  Names names;
  for (auto link = robot.links.rbegin(); link != robot.links.rend(); ++link) names.push_back(link->name);
  return std::ssize(names) - 1 - require_name(names, name, "the robot has no link");
}

Index link_named(const Robot& robot, const JsonView& name) {
  const std::string& text = name.text();
  try {
    return link_named(robot, text);
  } catch (const Error& error) {
    name.fail(error.what());
  }
}

Chain::Mount tool_on(const JsonView& view, const Problem& problem, Index link, const Isometry3d& offset) {
  const Robot& robot = problem.levels->robot();
  Chain::Mount tool = problem.chain().mounts[link];
  const std::string name = quote(robot.links[link].name);
  if (tool.unset)
    view.fail(
        fmt::format("the joint {} moves the link {} and has no value; add it to joints or to fixed_joints",
                    quote(robot.links[*tool.unset].joint.name), name));
  if (tool.movers.empty()) view.fail(fmt::format("no planned joint moves the link {}", name));
  tool.pose = tool.pose * offset;
  return tool;
}

PoseGoal read_goal_pose(const JsonView& view, const Problem& problem) {
  view.allow_keys({"link", "position", "angle", "quaternion_xyzw", "quaternion_wxyz", "offset"});
  const Isometry3d offset(
      Eigen::Translation3d(view.find("offset") ? json_point(view["offset"], true, 0) : Vector3d::Zero()));
  return {tool_on(view, problem, link_named(problem.levels->robot(), view["link"]), offset),
          {json_point(view["position"], true, 0), json_orientation(view),
           view["position"].elements().size() == 2}};
}

std::vector<KeptDirection> read_kept(const JsonView& view, const Problem& problem) {
  view.allow_keys({"link", "tolerance", "up", "free_turn"});
  const Chain::Mount mount =
      tool_on(view, problem, link_named(problem.levels->robot(), view["link"]), Isometry3d::Identity());
  const double tolerance = view.find("tolerance") ? view["tolerance"].number() : 0.1;
  if (tolerance < 1e-3 || tolerance > 3) view["tolerance"].fail("it must be from 0.001 to 3, in radians");
  const Vector3d up = view.find("up") ? json_point(view["up"], false, 0).normalized() : Vector3d::UnitZ();
  if (up.isZero()) view["up"].fail("a direction cannot be 0");
  std::vector<Vector3d> directions = {up};
  if (view.find("free_turn") && !view["free_turn"].boolean())
    directions = {up, up.unitOrthogonal(), up.cross(up.unitOrthogonal())};
  const Workspace empty(problem.chain(), {}, problem.start, problem.start, 0);
  Collider collider(empty);
  collider.set_all(problem.start);
  const LaneFrame& body = collider.frame(mount.body());
  // Any turn takes one of three axes at least √(2/3) of its angle away.
  const double chord = 2 * std::sin(tolerance / 2) * (directions.size() > 1 ? std::sqrt(2.0 / 3) : 1);
  std::vector<KeptDirection> kept;
  for (const Vector3d& world : directions) {
    const Vector3d local(world.dot(first_lane(body.x)), world.dot(first_lane(body.y)),
                         world.dot(first_lane(body.z)));
    kept.push_back({mount, local.cast<float>(), world.cast<float>(), static_cast<float>(chord)});
  }
  return kept;
}

class ProblemReader {
 public:
  explicit ProblemReader(const ProblemContext& context)
      : context_(context), obstacles_(context.geometry.package_paths, context.mark) {}

  void read(const JsonView& view, const std::string& file) {
    Names keys = {"name",           "joints",           "start",           "goal",
                  "goal_pose",      "keep_orientation", "obstacles",       "fixed_joints",
                  "start_velocity", "duration",         "velocity_limits", "acceleration_limits"};
    const Names further = context_.robot ? Names{"attached"} : Names{"radius", "bounds"};
    keys.insert(keys.end(), further.begin(), further.end());
    view.allow_keys(keys);
    Problem problem{.name = std::to_string(set_.problems.size() + 1),
                    .levels = levels_for(view, robot_for(view, file))};
    if (const auto name = view.find("name"))
      problem.name = name->value().is_number() ? name->value().dump() : name->text();
    if (!names_.insert(problem.name).second)
      view.fail(fmt::format("the name {} is taken by an earlier problem, and their rows would mix",
                            quote(problem.name)));
    read_ends(view, problem);
    read_limits(view, problem);
    if (const auto obstacles = view.find("obstacles")) {
      if (std::ssize(obstacles->value()) > limits::obstacles)
        obstacles->fail(fmt::format("more than the limit of {}", limits::obstacles));
      Index number = 0;
      for (const JsonView& entry : obstacles->elements()) {
        auto obstacle = obstacles_.read(entry, file, fmt::format("obstacles[{}]", number++),
                                        !context_.robot && problem.start.size() == 2);
        if (obstacle) problem.obstacles.push_back(std::move(*obstacle));
      }
    }
    set_.problems.push_back(std::move(problem));
  }

  ProblemSet take() {
    std::tie(set_.files, set_.tree_seconds) = std::tie(obstacles_.files, obstacles_.seconds);
    return std::move(set_);
  }

 private:
  void read_ends(const JsonView& view, Problem& problem) const {
    const Names& joints = problem.chain().joint_names;
    const auto per_joint = [&](const JsonView& values) {
      if (values.elements().size() != joints.size())
        values.fail(
            fmt::format("expected {}, for {}", counted(std::ssize(joints), "number"), list_names(joints)));
      return json_coordinates(values);
    };
    if (!context_.earlier || view.find("start")) problem.start = per_joint(view["start"]);
    problem.start_velocity =
        view.find("start_velocity") ? per_joint(view["start_velocity"]) : 0 * problem.start;
    // What is kept is the orientation at the first start, so that replanning does not let it creep.
    const bool had_start = problem.start.size() > 0;
    const auto kept = view.find("keep_orientation");
    if (kept && had_start) problem.kept = read_kept(*kept, problem);
    if (context_.earlier) context_.earlier->resume(problem, context_.time);
    if (kept && !had_start) problem.kept = read_kept(*kept, problem);
    problem.goal = problem.start;
    if (context_.path) {
      if (view.find("duration"))
        view["duration"].fail(
            "--follow takes its timing from the path; set that with tpgmr-reproduce --duration");
      problem.path = context_.path;
      problem.path->tool =
          tool_on(view, problem, link_named(problem.levels->robot(), context_.link), context_.tool_offset);
    } else if (const auto pose = view.find("goal_pose")) {
      if (view.find("goal")) view.fail("give either goal or goal_pose");
      problem.goal_pose = read_goal_pose(*pose, problem);
    } else {
      if (!view.find("goal")) view.fail("the key 'goal' is missing; give goal, goal_pose or --follow");
      problem.goal = per_joint(view["goal"]);
    }
  }

  void read_limits(const JsonView& view, Problem& problem) {
    const Chain& chain = problem.chain();
    if (const auto duration = view.find("duration")) problem.duration = json_positive(*duration);
    problem.velocity_limits = (chain.velocity.array() < kUnbounded).select(chain.velocity, 1);
    problem.acceleration_limits = chain.acceleration;
    read_joint_limits(view.find("velocity_limits"), chain.joint_names, problem.velocity_limits);
    read_joint_limits(view.find("acceleration_limits"), chain.joint_names, problem.acceleration_limits);
    set_.default_accelerations = set_.default_accelerations || !problem.acceleration_limits.allFinite();
    problem.acceleration_limits =
        (problem.acceleration_limits.array() < kUnbounded).select(problem.acceleration_limits, 1);
  }

  /// With what it holds.
  std::shared_ptr<const Robot> robot_for(const JsonView& view, const std::string& file) {
    if (!context_.robot) return std::make_shared<Robot>(read_ball(view));
    const auto attached = view.find("attached");
    if (!attached) return context_.robot;
    std::shared_ptr<const Robot>& known = robots_[file + attached->value().dump()];
    if (known) return known;
    Robot robot = *context_.robot;
    for (const JsonView& entry : attached->elements()) {
      if (std::ssize(robot.links) >= limits::robot_links)
        attached->fail(fmt::format("more links than the limit of {}", limits::robot_links));
      const std::string place =
          fmt::format("attached[{}]", robot.links.size() - context_.robot->links.size());
      const auto shape = obstacles_.read(entry, file, place, false, {"link", "touch_links"});
      if (!shape || (shape->soup && !shape->soup->has_triangles()))
        entry["type"].fail("a cloud or a grid cannot be attached");
      Link link{entry.find("name") ? entry["name"].text() : place};
      if (shape->soup || !shape->half.isZero(0)) {
        link.solids = {std::make_shared<const Solid>(*shape, context_.geometry.tightness)};
      } else {
        link.spheres = {{shape->pose.translation(), shape->rounding}};
      }
      Indices touching;
      for (const JsonView& name :
           entry.find("touch_links") ? entry["touch_links"].elements() : std::vector<JsonView>())
        touching.push_back(link_named(robot, name));
      robot.attach(std::move(link), link_named(robot, entry["link"]), touching);
    }
    return known = std::make_shared<Robot>(std::move(robot));
  }

  std::shared_ptr<const ChainLevels> levels_for(const JsonView& view,
                                                const std::shared_ptr<const Robot>& source) {
    const Robot& robot = *source;
    const Names names = robot.joint_names(robot.movable);
    std::map<Index, double> fixed;
    if (const auto values = view.find("fixed_joints")) {
      for (const auto& [name, value] : values->members()) {
        const Index link = robot.movable[joint_place(*values, names, name)];
        const Joint& joint = robot.links[link].joint;
        fixed[link] = value.number();
        if (fixed[link] < std::max(joint.lower - 1e-5, -limits::coordinate) ||
            fixed[link] > std::min(joint.upper + 1e-5, limits::coordinate)) {
          value.fail(fmt::format("{} is outside the joint's limits, {} to {}", fixed[link], joint.lower,
                                 joint.upper));
        }
      }
    }
    Indices planned;
    if (const auto listed = view.find("joints")) {
      for (const std::string& name : listed->texts()) {
        const Index link = robot.movable[joint_place(*listed, names, name)];
        if (fixed.contains(link) || std::ranges::count(planned, link) > 0)
          listed->fail(fmt::format("{} is listed twice, or also in fixed_joints", quote(name)));
        planned.push_back(link);
      }
    } else {
      std::ranges::copy_if(robot.movable, std::back_inserter(planned), [&](Index link) {
        return !robot.links[link].joint.mimic && !fixed.contains(link);
      });
    }
    if (planned.empty() || std::ssize(planned) > limits::planned_joints)
      view.fail(
          fmt::format("from 1 to {} joints can be planned, not {}", limits::planned_joints, planned.size()));
    std::shared_ptr<const ChainLevels>& levels = chains_[{source, planned, fixed}];
    try {
      if (!levels) levels = std::make_shared<ChainLevels>(source, planned, fixed);
    } catch (const Error& error) {
      view.fail(error.what());
    }
    return levels;
  }

  const ProblemContext& context_;
  ObstacleReader obstacles_;
  ProblemSet set_;
  std::map<std::string, std::shared_ptr<const Robot>> robots_;
  std::map<std::tuple<std::shared_ptr<const Robot>, Indices, std::map<Index, double>>,
           std::shared_ptr<const ChainLevels>>
      chains_;
  std::set<std::string> names_;
};

}  // namespace

ProblemSet read_problems(const Names& paths, const ProblemContext& context) {
  ProblemReader reader(context);
  for (const std::string& path : paths) {
    Input input(path);
    if (input.peek(1) == "<") throw Error("{}: problems are JSON; give a URDF with --robot", input.name());
    const std::vector<Json> values = parse_json_values(input.read_all(limits::json_bytes), input.name());
    for (size_t i = 0; i < values.size(); ++i) {
      const JsonView view(
          values[i], values.size() > 1 ? fmt::format("{}, problem {}", input.name(), i + 1) : input.name());
      for (const JsonView& problem : values[i].is_array() ? view.elements() : std::vector{view})
        reader.read(problem, path);
    }
  }
  ProblemSet set = reader.take();
  if (set.problems.empty()) throw Error("{}: there are no problems", paths[0]);
  return set;
}

}  // namespace gausskit
