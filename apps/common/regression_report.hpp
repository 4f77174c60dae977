#pragma once

#include "common/session.hpp"
#include "gausskit/regression/fit.hpp"
#include "gausskit/regression/scores.hpp"

/// The report and summary of the regression programs.
namespace gausskit::apps {

/// Reports a line that starts with `heading`, and returns the scores as the summary has them.
/// Without `level`, only means were predicted.
Json report_scores(Session& session, const std::string& heading, const Scores& scores, TargetLink link,
                   std::optional<double> level);

/// Returns the target's entry in the summary.
Json report_fit(Session& session, const Fit& fit, bool searched);

}  // namespace gausskit::apps
