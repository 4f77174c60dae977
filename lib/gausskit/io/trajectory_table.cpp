#include "gausskit/io/trajectory_table.hpp"

#include <algorithm>

#include "gausskit/base/error.hpp"
#include "gausskit/base/limits.hpp"
#include "gausskit/base/statistics.hpp"
#include "gausskit/base/text.hpp"
#include "gausskit/io/table/reader.hpp"

namespace gausskit {

TrajectoryTable::TrajectoryTable(const std::vector<Problem>& problems, const PlanOptions& options,
                                 CarriedColumns carried)
    : header_(options.samples > 0 ? Names{"problem", "sample", "t"} : Names{"problem", "t"}),
      rate_(options.rate),
      carried_(std::move(carried)) {
  for (const Problem& problem : problems) {
    for (const std::string& joint : problem.chain().joint_names) {
      if (std::ranges::find(joints_, joint) == joints_.end()) joints_.push_back(joint);
    }
  }
  for (const char* suffix : {"", "_vel", "_acc"}) {
    for (const std::string& joint : joints_) header_.push_back(joint + suffix);
  }
  for (const std::string& name : carried_.names) {
    if (find_name(header_, name))
      throw Error("the path's column {} is also one of the result; rename or remove it", quote(name));
    header_.push_back(name);
  }
}

void TrajectoryTable::append(const Problem& problem, const Plan& plan, CsvText& text) const {
  if (!plan.trajectory) return;
  const Names& own = problem.chain().joint_names;
  Indices places;
  for (const std::string& joint : joints_) places.push_back(std::ranges::find(own, joint) - own.begin());
  Matrix state;
  double sample = 0;
  for (const TimedPath& trajectory :
       plan.samples.empty() ? std::span(&*plan.trajectory, 1) : std::span(plan.samples)) {
    ++sample;
    for (const double time : trajectory.row_times(rate_)) {
      const double s = trajectory.at(time, state);
      text.text(problem.name);
      if (!plan.samples.empty()) text.number(sample);
      text.number(time);
      for (Index derivative = 0; derivative < 3; ++derivative) {
        for (const Index j : places) j < state.rows() ? text.number(state(j, derivative)) : text.text("");
      }
      if (plan.following) {
        const auto [row, share] =
            locate_time(carried_.times, (s - plan.following->first_s) * plan.following->step);
        for (Index c = 0; c < carried_.values.cols(); ++c)
          text.number(std::lerp(carried_.values(row, c), carried_.values(row + 1, c), share));
      }
      text.end_row();
    }
  }
}

EarlierTrajectories::EarlierTrajectories(const std::string& path, DecimalMark mark)
    : table_(TableReader(path, mark).read_all()) {
  const auto column = table_.layout().find("problem");
  for (Index row = 0; row < table_.rows(); ++row)
    rows_[std::string(column ? table_.cell(row, *column) : "")].push_back(row);
}

void EarlierTrajectories::resume(Problem& problem, double time) const {
  const Layout& layout = table_.layout();
  const auto found = rows_.size() == 1 ? rows_.begin() : rows_.find(problem.name);
  if (found == rows_.end())
    throw Error("{}: there is no trajectory for the problem {}", layout.file, quote(problem.name));
  const Indices& rows = found->second;
  Names names = {"t"};
  for (const char* suffix : {"", "_vel"}) {
    for (const std::string& joint : problem.chain().joint_names) names.push_back(joint + suffix);
  }
  const Indices columns = layout.require(names);
  const Matrix all = Matrix::NullaryExpr(std::ssize(columns), std::ssize(rows), [&](Index c, Index i) {
    return table_.number(rows[i], columns[c]);
  });
  const Vector times = all.row(0);
  const Index last = times.size() - 1;
  for (Index i = 0; i <= last; ++i) {
    if (i > 0 && times(i) <= times(i - 1))
      table_.fail(rows[i], columns[0], "the times must rise; keep the rows of one trajectory or sample");
    if (all.col(i).cwiseAbs().maxCoeff() > limits::coordinate)
      table_.fail(rows[i], columns[0], fmt::format("a value is beyond the limit of {}", limits::coordinate));
  }
  if (last == 0 || time < times(0))
    throw Error("{}: the trajectory of {} has no state at t = {}", layout.file, quote(problem.name), time);
  const Index d = problem.chain().size();
  const auto state_at = [&](double when) -> Vector {
    const auto [row, share] = locate_time(times, when);
    // Velocities lie on the line between rows, so within the limits, and positions on the cubic.
    Vector state = ((1 - share) * all.col(row) + share * all.col(row + 1)).tail(2 * d);
    GpTrajectory between{2, all.block(1, row, 2 * d, 2)};
    between.states.bottomRows(d) *= times(row + 1) - times(row);
    Matrix taylor;
    between.path().expand(share, taylor);
    state.head(d) = taylor.col(0);
    return state;
  };
  constexpr Index steps = 5;
  Matrix states(2 * d, steps + 1);
  for (Index i = 0; i <= steps; ++i)
    states.col(i) = state_at(std::lerp(time, times(last), static_cast<double>(i) / steps));
  problem.start = states.col(0).head(d);
  problem.start_velocity = states.col(0).tail(d);
  if (time >= times(last)) return;
  const Index rows_left = times.size() - locate_time(times, time).first;
  EarlierMotion& earlier = problem.earlier.emplace(
      EarlierMotion{times.tail(rows_left).array() - time, all.bottomRightCorner(d, rows_left), states});
  earlier.times(0) = 0;
  earlier.velocities.col(0) = problem.start_velocity;
}

std::string status_name(Plan::Status status) {
  return Names{"solved", "invalid_start", "invalid_goal", "not_found"}[static_cast<size_t>(status)];
}

Json describe_plan(const Problem& problem, const Plan& plan) {
  const auto& found = plan.trajectory;
  Json entry = {{"name", problem.name},
                {"status", status_name(plan.status)},
                {"reason", plan.reason},
                {"seconds", plan.seconds},
                {"length", found ? Json(found->path.length()) : Json()},
                {"duration", found ? Json(found->timing.duration) : Json()},
                {"clearance", plan.clearance < kUnbounded ? Json(plan.clearance) : Json()},
                {"iterations", plan.iterations},
                {"last_resort", plan.last_resort}};
  if (plan.tightness > 0) entry["tightness"] = plan.tightness;
  if (const auto& following = plan.following) {
    entry.update({{"deviation", following->metres},
                  {"angle_deviation", following->radians},
                  {"deviation_sd", following->sds},
                  {"approach_duration", found->time_of_knot(following->first_s)}});
  }
  return entry;
}

}  // namespace gausskit
