#pragma once

#include <map>

#include "gausskit/io/json.hpp"
#include "gausskit/io/path_table.hpp"
#include "gausskit/io/table/writer.hpp"
#include "gausskit/planning/planner.hpp"

namespace gausskit {

/// The columns problem, perhaps sample, t, the joints, their velocities and accelerations, and those carried
/// from a path. The joints are those of all the problems; a problem leaves empty the ones that it does not
/// plan.
class TrajectoryTable {
 public:
  TrajectoryTable(const std::vector<Problem>& problems, const PlanOptions& options, CarriedColumns carried);

  const Names& header() const { return header_; }
  void append(const Problem& problem, const Plan& plan, CsvText& text) const;

 private:
  Names joints_, header_;
  double rate_;
  CarriedColumns carried_;
};

/// Such a table, read for replanning.
class EarlierTrajectories {
 public:
  EarlierTrajectories(const std::string& path, DecimalMark mark);

  /// Starts the problem from the state at `time` of its trajectory: the one of its name, or the only one.
  void resume(Problem& problem, double time) const;

 private:
  Table table_;
  std::map<std::string, Indices, std::less<>> rows_;
};

std::string status_name(Plan::Status status);

/// One entry of the summary's `problems`.
Json describe_plan(const Problem& problem, const Plan& plan);

}  // namespace gausskit
