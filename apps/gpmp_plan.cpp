#include "common/session.hpp"
#include "gausskit/base/limits.hpp"
#include "gausskit/base/parallel.hpp"
#include "gausskit/base/text.hpp"
#include "gausskit/io/frames_file.hpp"
#include "gausskit/io/limits_file.hpp"
#include "gausskit/io/problem_file.hpp"
#include "gausskit/io/trajectory_table.hpp"
#include "gausskit/io/urdf_file.hpp"
#include "gausskit/plot/planning_figures.hpp"

namespace gausskit::apps {
namespace {

struct PlanRequest {
  Names paths;
  Path urdf, srdf, limits, spheres, follow, replan;
  ProblemContext context;
  Isometry3d path_frame = Isometry3d::Identity();
  double most_deviation = kUnbounded;
  PlanOptions plan;
  double speed = 1;
  bool allow_unsolved = false;
};

/// `x=0,y=0,z=0.1` with perhaps `angle` or `qw`, `qx`, `qy` and `qz`, or just `0,0,0.1`.
Isometry3d parse_pose(const std::string& option, std::string text) {
  if (const Names parts = split(text, ','); parts.size() == 3 && text.find('=') == std::string::npos)
    text = fmt::format("x={},y={},z={}", parts[0], parts[1], parts[2]);
  std::vector<std::pair<std::string, double>> columns;
  Names given;
  for (const auto& [name, value] : parse_assignments(option, text)) {
    columns.emplace_back(name, parse_option_number(option, value, {-limits::coordinate, limits::coordinate}));
    given.push_back(name);
  }
  Isometry3d pose = Isometry3d::Identity();
  for (const char* name : {"x", "y", "z"}) {
    if (!find_name(given, name)) columns.emplace_back(name, 0);
  }
  if (const auto angle = find_name(given, "angle")) {
    pose.rotate(Eigen::AngleAxisd(columns[*angle].second, Vector3d::UnitZ()));
    columns.erase(columns.begin() + *angle);
  }
  try {
    const Pose written = frame_from_columns(option, columns).poses[0];
    return Eigen::Translation3d(written.b) * pose * written.rotation;
  } catch (const Error& error) {
    throw UsageError("{}: {}", option, error.what());
  }
}

void declare(Options& options, PlanRequest& request) {
  PlanOptions& plan = request.plan;
  ProblemContext& context = request.context;
  options.repeated("problems", "FILE", request.paths,
                   "JSON: one problem, an array, or one a line (default: standard input)");
  options.group("Robot");
  options.text("--robot", "URDF", request.urdf, "with spheres, boxes, cylinders or meshes (default: a ball)");
  options.text("--srdf", "FILE", request.srdf,
               "which links may touch (default: those adjacent or always touching)");
  options.repeated("--package-path", "DIR", context.geometry.package_paths,
                   "a folder in which package:// names are found; may be repeated");
  options.number("--tightness", "METRES", context.geometry.tightness, {1e-5, 1e3},
                 "how far spheres may stick out of other shapes (default 0.005)");
  options.text("--save-spheres", "URDF", request.spheres,
               "write the robot as spheres; then no problem is needed");
  options.text("--limits", "YAML", request.limits, "MoveIt's joint_limits.yaml");
  options.number("--clearance", "METRES", plan.clearance, {0, 1e6},
                 "the least distance to obstacles that is verified (default 0)");
  options.number("--speed", "F", request.speed, {1e-6, 1}, "a fraction of the velocity limits (default 1)");
  options.group("Planning");
  options.choice("--solver", plan.solver, {{"gpmp2", SolverKind::Gpmp2}, {"gpmp", SolverKind::Gpmp}},
                 "Levenberg-Marquardt (default), or covariant gradient descent");
  options.choice("--prior", plan.order, {{"velocity", 2}, {"acceleration", 3}},
                 "constant velocity (default); the other gives continuous acceleration");
  options.choice("--init", plan.straight_only, {{"auto", false}, {"straight", true}},
                 "straight is GPMP2 as published, without any search");
  options.number("--rate", "HZ", plan.rate, {1e-3, 1e6}, "rows per second (default 100)");
  options.flag("--allow-unsolved", request.allow_unsolved, "exit with 0, not 3, when a problem is unsolved");
  options.count("--samples", plan.samples, 1, limits::trajectory_samples,
                "different verified trajectories for each problem");
  options.text("--replan", "FILE", request.replan,
               "continue these trajectories, towards the problems' goals");
  options.number("--at", "T", context.time, kNonNegative, "the time of their state to continue from");
  options.group("Following a path");
  options.text("--follow", "FILE", request.follow, "a result of tpgmr-reproduce, to move to and follow");
  options.text("--link", "NAME", context.link, "the link that follows it");
  options.add("--tool-offset", "x=V,y=V,z=V,...",
              "the tool on that link, with angle or qw, qx, qy, qz if it is turned",
              [&](const std::string& text) { context.tool_offset = parse_pose("--tool-offset", text); });
  options.add("--path-frame", "x=V,y=V,z=V,...", "the path's frame in the world, likewise",
              [&](const std::string& text) { request.path_frame = parse_pose("--path-frame", text); });
  options.number("--max-deviation", "METRES", request.most_deviation, kPositive,
                 "further from the path than this is unsolved");
}

void report_plans(Session& session, const PlanRequest& request, const ProblemSet& set,
                  const std::vector<Plan>& plans) {
  Index solved = 0;
  for (size_t i = 0; i < plans.size(); ++i) {
    const Plan& plan = plans[i];
    solved += plan.trajectory ? 1 : 0;
    if (!plan.reason.empty())
      session.warn(fmt::format("{}: {}: {}", set.problems[i].name, status_name(plan.status), plan.reason));
  }
  session.report("solved {} of {}", solved, counted(std::ssize(plans), "problem"));
  if (const auto& only = plans[0].trajectory; only && plans.size() == 1) {
    session.report(
        "  length {:.4g}, duration {:.4g} s{}", only->path.length(), only->timing.duration,
        plans[0].clearance < kUnbounded ? fmt::format(", clearance {:.3g} m", plans[0].clearance) : "");
  }
  if (const auto& following = plans[0].following; following && plans.size() == 1) {
    const TimedPath& trajectory = *plans[0].trajectory;
    const double approach = trajectory.time_of_knot(following->first_s);
    session.report(
        "  {:.3g} s to the path and {:.3g} s along it, where it was shown in {:.3g} s; at most {:.3g} m, "
        "{:.3g} rad and {:.2f} sd from it",
        approach, trajectory.timing.duration - approach,
        following->step * (static_cast<double>(trajectory.path.segments()) - following->first_s),
        following->metres, following->radians, following->sds);
  }
  const double tightness = std::ranges::max_element(plans, {}, &Plan::tightness)->tightness;
  if (solved > 0)
    session.report(
        "  verified over continuous time for {}, with a clearance of {} m",
        tightness > 0
            ? fmt::format("spheres that enclose the collision geometry to within {:.2g} m", tightness)
        : request.urdf ? "the URDF's collision spheres"
                       : "a ball, since there is no --robot",
        request.plan.clearance);
  if (set.default_accelerations)
    session.report("  acceleration limits are 1 where neither acceleration_limits nor --limits gives any");
  if (solved < std::ssize(plans) && !request.allow_unsolved) session.set_exit_status(3);
}

void check_options(const Options& options, PlanRequest& request) {
  options.need({"--srdf", "--limits", "--save-spheres", "--tightness"}, "--robot");
  options.need({"--link", "--tool-offset", "--path-frame", "--max-deviation"}, "--follow");
  options.need({"--at"}, "--replan");
  options.need({"--replan"}, "--at");
  options.exclude("--follow", {"--samples"});
  if (request.urdf) options.need({"--follow"}, "--link");
  if (request.context.link.empty()) request.context.link = "ball";
  if (request.paths.empty() && request.spheres && (options.given("--output") || options.given("--plot")))
    throw UsageError(
        "without a problem there is only --save-spheres to write; name a problem file, or - for standard "
        "input");
  if (request.paths.empty() && !request.spheres) request.paths = {"-"};
}

void load_robot(Session& session, PlanRequest& request) {
  RobotFile file = read_robot(*request.urdf, request.srdf, request.context.geometry);
  session.protect(file.meshes);
  if (request.limits) apply_limits_file(*request.limits, file.robot, session.monitor());
  if (Output* const output = session.opened(request.spheres)) {
    output->write(format_sphere_urdf(file));
    Index count = 0;
    for (const Link& link : file.robot.links) count += std::ssize(link.all_spheres(0));
    session.report("saved {}, within {:.2g} m of the collision geometry", counted(count, "sphere"),
                   file.robot.tightness(0));
  }
  request.context.robot = std::make_shared<Robot>(std::move(file.robot));
}

void run(Session& session, PlanRequest& request) {
  check_options(session.options(), request);
  std::vector<Path> inputs = {request.urdf, request.srdf, request.limits, request.follow, request.replan};
  inputs.insert(inputs.end(), request.paths.begin(), request.paths.end());
  session.begin(inputs, {request.spheres});
  request.plan.seed = session.seed();
  ProblemContext& context = request.context;
  context.mark = session.decimal_mark();
  if (request.urdf) load_robot(session, request);
  if (request.paths.empty()) return;
  CarriedColumns carried;
  if (request.follow) {
    PathTable table = read_path_table(*request.follow, request.path_frame, context.mark);
    context.path = std::move(table.path);
    context.path->most_deviation = request.most_deviation;
    carried = std::move(table.carried);
  }
  if (request.replan) context.earlier.emplace(*request.replan, context.mark);
  ProblemSet set = read_problems(request.paths, context);
  session.protect(set.files);
  session.summary()["tree_seconds"] = set.tree_seconds;
  const TrajectoryTable table(set.problems, request.plan, std::move(carried));
  for (Problem& problem : set.problems) problem.velocity_limits *= request.speed;
  const auto overspeeds = [](const Problem& problem) {
    return (problem.velocity_limits.array() > problem.chain().velocity.array()).any();
  };
  if (const auto fast = std::ranges::find_if(set.problems, overspeeds); fast != set.problems.end()) {
    session.warn(fmt::format("{}: its velocity_limits are above the URDF's, and are used", fast->name));
  }
  const std::vector<Problem>& problems = set.problems;
  const Index count = std::ssize(problems);

  std::vector<Plan> plans(count);
  std::vector<Json> entries(count);
  const Index round = 128 * thread_count();
  for (Index first = 0; first < count; first += round) {
    session.monitor().progress("planning", static_cast<double>(first) / static_cast<double>(count));
    parallel_for(std::min(round, count - first), [&](Index i) {
      plans[first + i] = plan(problems[first + i], request.plan);
      entries[first + i] = describe_plan(problems[first + i], plans[first + i]);
    });
  }
  report_plans(session, request, set, plans);
  session.summary()["problems"] = std::move(entries);

  session.write_header(CsvText().texts(table.header()).end_row().str());
  write_items(session.result(), count, 10'000,
              [&](Index i, CsvText& text) { table.append(problems[i], plans[i], text); });
  if (!session.wants_plot()) return;
  const Index shown = (std::ranges::find(plans, Plan::Status::Solved, &Plan::status) - plans.begin()) % count;
  session.plot(plan_figure(problems[shown], plans[shown]));
}

}  // namespace
}  // namespace gausskit::apps

int main(int argc, char** argv) {
  using namespace gausskit::apps;
  Session session(
      "gpmp-plan", "Plans smooth, timed robot trajectories, and writes only those that it has verified.",
      "  gpmp-plan data/planning/ball.json --plot ball.png -o ball.csv\n"
      "  gpmp-plan data/planning/shelf.jsonl --robot data/planning/arm7.urdf --clearance 0.005 -o shelf.csv");
  PlanRequest request;
  declare(session.options(), request);
  return session.run(argc, argv, [&] { run(session, request); });
}
