#pragma once

#include "gausskit/io/json.hpp"
#include "gausskit/io/table/writer.hpp"
#include "gausskit/planning/planner.hpp"

namespace gausskit {

/// The columns problem, t, the joints, and their velocities and accelerations. The joints are those of
/// all the problems; a problem leaves empty the ones that it does not plan.
class TrajectoryTable {
 public:
  explicit TrajectoryTable(const std::vector<Problem>& problems);

  Names header() const;
  void append(const Problem& problem, const TimedPath& trajectory, double rate, CsvText& text) const;

 private:
  Names joints_;
};

std::string status_name(Plan::Status status);

/// One entry of the summary's `problems`.
Json describe_plan(const Problem& problem, const Plan& plan);

}  // namespace gausskit
