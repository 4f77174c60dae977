// Plans for a ball round a box, and prints the length and the duration.
#include <gausskit/base/error.hpp>
#include <gausskit/planning/planner.hpp>

int main() {
  using namespace gausskit;
  const auto ball = std::make_shared<const Robot>(ball_robot(3, 0.1));
  const Problem problem{
      .levels = std::make_shared<ChainLevels>(ball, ball->movable, std::map<Index, double>()),
      .obstacles = {{.label = "the box", .half = {0.2, 0.5, 0.5}}},
      .start = Vector{{-1, 0.1, 0}},
      .start_velocity = Vector::Zero(3),
      .goal = Vector{{1, 0, 0}},
      .velocity_limits = Vector::Ones(3),
      .acceleration_limits = Vector::Ones(3)};
  const Plan result = plan(problem, {});
  if (!result.trajectory) throw Error("{}", result.reason);
  fmt::print("{:.2f} m in {:.2f} s\n", result.trajectory->path.length(), result.trajectory->timing.duration);
}
