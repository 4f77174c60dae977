#include "common/session.hpp"
#include "gausskit/base/parallel.hpp"
#include "gausskit/base/text.hpp"
#include "gausskit/io/problem_file.hpp"
#include "gausskit/io/trajectory_table.hpp"
#include "gausskit/io/urdf_file.hpp"
#include "gausskit/plot/planning_figures.hpp"

namespace gausskit::apps {
namespace {

struct PlanRequest {
  Names paths;
  Path urdf, srdf;
  PlanOptions plan;
  double speed = 1;
  bool allow_unsolved = false;
};

void declare(Options& options, PlanRequest& request) {
  PlanOptions& plan = request.plan;
  options.repeated("problems", "FILE", request.paths,
                   "JSON: one problem, an array, or one a line (default: standard input)");
  options.group("Robot");
  options.text("--robot", "URDF", request.urdf, "with spheres as collision geometry (default: a ball)");
  options.text("--srdf", "FILE", request.srdf,
               "which links may touch (default: those adjacent or always touching)");
  options.number("--clearance", "M", plan.clearance, {0, 1e6},
                 "the least distance to obstacles that is verified (default 0)");
  options.number("--speed", "F", request.speed, {1e-6, 1}, "a fraction of the velocity limits (default 1)");
  options.group("Planning");
  options.choice("--solver", plan.solver, {{"gpmp2", SolverKind::Gpmp2}, {"gpmp", SolverKind::Gpmp}},
                 "Levenberg-Marquardt (default), or covariant gradient descent");
  options.choice("--prior", plan.order, {{"velocity", 2}, {"acceleration", 3}},
                 "constant velocity (default); the other gives continuous acceleration");
  options.choice("--init", plan.straight_only, {{"auto", false}, {"straight", true}},
                 "straight is the published method, without any search");
  options.number("--rate", "HZ", plan.rate, {1e-3, 1e6}, "rows per second (default 100)");
  options.flag("--allow-unsolved", request.allow_unsolved, "exit with 0, not 3, when a problem is unsolved");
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
  session.report("  verified over continuous time for {}, with a clearance of {} m",
                 request.urdf ? "the URDF's collision spheres" : "a ball", request.plan.clearance);
  if (set.default_accelerations)
    session.report("  acceleration limits are 1 where a problem gives no acceleration_limits");
  if (solved < std::ssize(plans) && !request.allow_unsolved) session.set_exit_status(3);
}

void run(Session& session, PlanRequest& request) {
  session.options().need({"--srdf"}, "--robot");
  if (request.paths.empty()) request.paths = {"-"};
  std::vector<Path> inputs = {request.urdf, request.srdf};
  inputs.insert(inputs.end(), request.paths.begin(), request.paths.end());
  session.begin(inputs);
  request.plan.seed = session.seed();
  ProblemSet set = read_problems(
      request.paths, request.urdf ? std::optional(read_robot(*request.urdf, request.srdf)) : std::nullopt);
  for (Problem& problem : set.problems) problem.velocity_limits *= request.speed;
  const auto overspeeds = [](const Problem& problem) {
    return (problem.velocity_limits.array() > problem.chain->velocity.array()).any();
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

  const TrajectoryTable table(problems);
  session.write_header(CsvText().texts(table.header()).end_row().str());
  write_items(session.result(), count, 10'000, [&](Index i, CsvText& text) {
    if (plans[i].trajectory) table.append(problems[i], *plans[i].trajectory, request.plan.rate, text);
  });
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
