#include "gausskit/io/trajectory_table.hpp"

#include <algorithm>

namespace gausskit {

TrajectoryTable::TrajectoryTable(const std::vector<Problem>& problems) {
  for (const Problem& problem : problems) {
    for (const std::string& joint : problem.chain->joint_names) {
      if (std::ranges::find(joints_, joint) == joints_.end()) joints_.push_back(joint);
    }
  }
}

Names TrajectoryTable::header() const {
  Names names = {"problem", "t"};
  for (const char* suffix : {"", "_vel", "_acc"}) {
    for (const std::string& joint : joints_) names.push_back(joint + suffix);
  }
  return names;
}

void TrajectoryTable::append(const Problem& problem, const TimedPath& trajectory, double rate,
                             CsvText& text) const {
  const Names& own = problem.chain->joint_names;
  Indices places;
  for (const std::string& joint : joints_) places.push_back(std::ranges::find(own, joint) - own.begin());
  Matrix state;
  for (const double time : trajectory.row_times(rate)) {
    trajectory.at(time, state);
    text.text(problem.name).number(time);
    for (Index derivative = 0; derivative < 3; ++derivative) {
      for (const Index j : places) j < state.rows() ? text.number(state(j, derivative)) : text.text("");
    }
    text.end_row();
  }
}

std::string status_name(Plan::Status status) {
  return Names{"solved", "invalid_start", "invalid_goal", "not_found"}[static_cast<size_t>(status)];
}

Json describe_plan(const Problem& problem, const Plan& plan) {
  const auto& found = plan.trajectory;
  return {{"name", problem.name},
          {"status", status_name(plan.status)},
          {"reason", plan.reason},
          {"seconds", plan.seconds},
          {"length", found ? Json(found->path.length()) : Json()},
          {"duration", found ? Json(found->timing.duration) : Json()},
          {"clearance", plan.clearance < kUnbounded ? Json(plan.clearance) : Json()},
          {"iterations", plan.iterations},
          {"last_resort", plan.last_resort}};
}

}  // namespace gausskit
