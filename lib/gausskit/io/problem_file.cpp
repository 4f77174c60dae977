#include "gausskit/io/problem_file.hpp"

#include <algorithm>

#include "gausskit/base/error.hpp"
#include "gausskit/base/limits.hpp"
#include "gausskit/base/text.hpp"
#include "gausskit/io/frames_file.hpp"
#include "gausskit/io/input.hpp"

namespace gausskit {
namespace {

Vector coordinates(const JsonView& view, std::optional<Index> size = std::nullopt) {
  Vector values = view.vector(size);
  if ((values.array().abs() > limits::coordinate).any())
    view.fail(fmt::format("a value is beyond the limit of {}", limits::coordinate));
  return values;
}

double non_negative(const JsonView& view) {
  const double value = view.number();
  if (value < 0 || value > limits::coordinate)
    view.fail(fmt::format("{} must be from 0 to {}", value, limits::coordinate));
  return value;
}

double positive(const JsonView& view) {
  if (view.number() < 1e-9) view.fail(fmt::format("{} must be positive", view.number()));
  return view.number();
}

/// Three numbers, or in a flat problem two, with `z` for the third.
Vector3d spatial(const JsonView& view, bool flat, double z) {
  const Vector values = coordinates(view, flat && view.elements().size() == 2 ? 2 : 3);
  return {values(0), values(1), values.size() == 3 ? values(2) : z};
}

Obstacle read_obstacle(const JsonView& view, Index number, bool flat) {
  static const Names types = {"box", "sphere", "cylinder", "capsule"};
  static const std::array<Names, 4> keys = [] {
    std::array<Names, 4> all = {Names{"size"}, {"radius"}, {"radius", "length"}, {"radius", "length"}};
    for (Names& own : all)
      own.insert(own.end(), {"type", "name", "position", "angle", "quaternion_xyzw", "quaternion_wxyz"});
    return all;
  }();
  const std::string& written = view["type"].text();
  const auto type = find_name(types, written);
  if (!type)
    view["type"].fail(fmt::format("unknown type {}; {}", quote(written), suggest_name(types, written)));
  view.allow_keys(keys[*type]);
  const std::string& kind = types[*type];
  const auto name = view.find("name");
  Obstacle obstacle{
      name ? "obstacle " + quote(name->text()) : fmt::format("obstacles[{}], a {}", number, kind),
      kind == "cylinder"};
  obstacle.pose.translation() = spatial(view["position"], flat, 0);
  if (const auto quaternion = read_quaternion(view)) obstacle.pose.linear() = quaternion->matrix();
  if (const auto angle = view.find("angle"))
    obstacle.pose.linear() = Eigen::AngleAxisd(angle->number(), Vector3d::UnitZ()) * obstacle.pose.linear();
  if (kind == "box") {
    obstacle.half = 0.5 * spatial(view["size"], flat, 2 * kEndless);
    if (obstacle.half.minCoeff() < 0) view["size"].fail("a size is negative");
    return obstacle;
  }
  const double radius = non_negative(view["radius"]);
  if (kind != "sphere")
    obstacle.half.z() = flat && !view.find("length") ? kEndless : 0.5 * non_negative(view["length"]);
  if (obstacle.cylinder) {
    obstacle.half.head<2>().setConstant(radius);
  } else {
    obstacle.rounding = radius;
  }
  return obstacle;
}

/// The least and greatest corner, from {"min", "max"}, a [low, high] per axis, or the two corners.
Matrix read_bounds(const JsonView& view, const Vector& start) {
  const Index d = start.size();
  Matrix bounds(d, 2);
  if (view.value().is_object()) {
    view.allow_keys({"min", "max"});
    bounds << coordinates(view["min"], d), coordinates(view["max"], d);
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
  const Vector start = coordinates(view["start"]);
  if (start.size() != 2 && start.size() != 3)
    view["start"].fail(
        fmt::format("{}, but a ball has 2 or 3; for a robot, give --robot", counted(start.size(), "number")));
  const double radius = view.find("radius") ? non_negative(view["radius"]) : 0;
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
    limits.setConstant(positive(*view));
  } else if (view->value().is_object()) {
    for (const auto& [name, value] : view->members())
      limits(joint_place(*view, joints, name)) = positive(value);
  } else {
    view->vector(limits.size());
    std::ranges::transform(view->elements(), limits.begin(), positive);
  }
}

class ProblemReader {
 public:
  explicit ProblemReader(const std::optional<Robot>& robot) : robot_(robot) {}

  void read(const JsonView& view) {
    Names keys = {"name",
                  "joints",
                  "start",
                  "goal",
                  "obstacles",
                  "fixed_joints",
                  "start_velocity",
                  "duration",
                  "velocity_limits",
                  "acceleration_limits"};
    if (!robot_) keys.insert(keys.end(), {"radius", "bounds"});
    view.allow_keys(keys);
    Problem problem{.name = std::to_string(set.problems.size() + 1),
                    .chain = robot_ ? chain_for(view, *robot_) : chain_for(view, read_ball(view))};
    if (const auto name = view.find("name"))
      problem.name = name->value().is_number() ? name->value().dump() : name->text();
    if (!names_.insert(problem.name).second)
      view.fail(fmt::format("the name {} is taken by an earlier problem, and their rows would mix",
                            quote(problem.name)));
    const Names& joints = problem.chain->joint_names;
    const auto per_joint = [&](const JsonView& values) {
      if (values.elements().size() != joints.size())
        values.fail(
            fmt::format("expected {}, for {}", counted(std::ssize(joints), "number"), list_names(joints)));
      return coordinates(values);
    };
    problem.start = per_joint(view["start"]);
    problem.goal = per_joint(view["goal"]);
    problem.start_velocity =
        view.find("start_velocity") ? per_joint(view["start_velocity"]) : 0 * problem.start;
    if (const auto duration = view.find("duration")) problem.duration = positive(*duration);
    problem.velocity_limits =
        (problem.chain->velocity.array() < kUnbounded).select(problem.chain->velocity, 1);
    problem.acceleration_limits = Vector::Ones(std::ssize(joints));
    read_joint_limits(view.find("velocity_limits"), joints, problem.velocity_limits);
    read_joint_limits(view.find("acceleration_limits"), joints, problem.acceleration_limits);
    set.default_accelerations = set.default_accelerations || !view.find("acceleration_limits");
    if (const auto obstacles = view.find("obstacles")) {
      if (std::ssize(obstacles->value()) > limits::obstacles)
        obstacles->fail(fmt::format("more than the limit of {}", limits::obstacles));
      for (const JsonView& obstacle : obstacles->elements()) {
        problem.obstacles.push_back(
            read_obstacle(obstacle, std::ssize(problem.obstacles), !robot_ && joints.size() == 2));
      }
    }
    set.problems.push_back(std::move(problem));
  }

  ProblemSet set;

 private:
  std::shared_ptr<const Chain> chain_for(const JsonView& view, const Robot& robot) {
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
    std::shared_ptr<const Chain>& chain = chains_[{planned, fixed}];
    try {
      if (!chain || !robot_) chain = std::make_shared<Chain>(robot, planned, fixed);
    } catch (const Error& error) {
      view.fail(error.what());
    }
    return chain;
  }

  const std::optional<Robot>& robot_;
  std::map<std::pair<Indices, std::map<Index, double>>, std::shared_ptr<const Chain>> chains_;
  std::set<std::string> names_;
};

}  // namespace

ProblemSet read_problems(const Names& paths, const std::optional<Robot>& robot) {
  ProblemReader reader(robot);
  for (const std::string& path : paths) {
    Input input(path);
    const std::vector<Json> values = parse_json_values(input.read_all(limits::json_bytes), input.name());
    for (size_t i = 0; i < values.size(); ++i) {
      const JsonView view(
          values[i], values.size() > 1 ? fmt::format("{}, problem {}", input.name(), i + 1) : input.name());
      for (const JsonView& problem : values[i].is_array() ? view.elements() : std::vector{view})
        reader.read(problem);
    }
  }
  if (reader.set.problems.empty()) throw Error("{}: there are no problems", paths[0]);
  return std::move(reader.set);
}

}  // namespace gausskit
