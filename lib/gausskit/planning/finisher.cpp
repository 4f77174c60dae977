#include "gausskit/planning/finisher.hpp"

#include "gausskit/base/error.hpp"
#include "gausskit/robot/verification.hpp"

namespace gausskit {

namespace {

/// A chord of duration h is within a h² / 8 of a curve whose acceleration is at most a. The last may be a
/// little longer.
Vector chord_slack(const Problem& problem, const PlanOptions& options) {
  return 1.01 * problem.acceleration_limits / (8 * options.rate * options.rate);
}

}  // namespace

Finisher::Finisher(const Problem& problem, const PlanOptions& options, Collider& collider)
    : problem_(problem), options_(options), collider_(collider), slack_(chord_slack(problem, options)) {
  // Usually that is so little that one proof covers both the curve and the chords.
  const Workspace& workspace = collider.workspace();
  if (slack_.dot(workspace.largest_levers) > 20 * workspace.self_padding) slack_.setZero();
}

bool Finisher::is_free(const SplinePath& path) {
  const Workspace& workspace = collider_.workspace();
  collisions_.clear();
  if (!path.controls.allFinite() || (path.controls.colwise() - workspace.upper).maxCoeff() > 1e-12 ||
      (path.controls.colwise() - workspace.lower).minCoeff() < -1e-12) {
    return false;
  }
  if (failures_ == 4) slack_.setZero();  // An end may be closer to an obstacle than the slack.
  collisions_ = find_collisions(collider_, path, slack_);
  failures_ += collisions_.empty() ? 0 : 1;
  return collisions_.empty();
}

bool Finisher::accept(const SplinePath& path, std::optional<double> first_rate, Plan& plan) {
  untimely_ = false;
  if (!is_free(path)) return false;
  const double before = lead_ ? lead_->timing.duration : 0;
  TimingRequest request{problem_.velocity_limits, problem_.acceleration_limits,
                        options_.order > 2,       first_rate,
                        problem_.duration,        most_rate_};
  if (request.duration) request.duration = std::max(*request.duration - before, 1e-9);
  for (int attempt = 0; attempt < 20; ++attempt) {
    double shortest = 0;
    auto timing = time_path(path, request, &shortest);
    if (!timing) {
      untimely_ = true;
      if (first_rate) return false;
      hopeless_ = shortest > 1.5 * *request.duration;
      plan.reason = fmt::format(
          "within the velocity and acceleration limits the path takes {:.4g} s, more than the duration of "
          "{:.4g} s{}",
          before + shortest, *problem_.duration,
          request.uniform ? "; --prior velocity is faster"
          : lead_         ? ", if it first brakes to rest"
                          : "");
      return false;
    }
    request.duration = 1.5 * timing->duration;  // For the next attempt: slower, the rows lie closer together.
    TimedPath timed{path, std::move(*timing)};
    if (lead_) timed = lead_->followed_by(timed);
    if (problem_.duration) timed.timing.duration = *problem_.duration;
    if ((!slack_.isZero(0) && !lead_) || chords_are_free(timed)) {
      plan.trajectory = std::move(timed);
      return true;
    }
    if (problem_.duration || first_rate) break;
  }
  plan.reason = "the curve is free, but straight lines between its rows are not; raise --rate";
  return false;
}

bool Finisher::accept_lead(Plan& plan) {
  if (!lead_ || problem_.duration || !chords_are_free(*lead_)) return false;
  plan.trajectory = lead_;
  return true;
}

bool Finisher::chords_are_free(const TimedPath& timed) {
  // The curve with the chords' slack is quicker to prove than every chord.
  const Vector slack = chord_slack(problem_, options_);
  if (find_collisions(collider_, timed.path, slack).empty()) return true;
  const Vector times = timed.row_times(options_.rate);
  SplinePath rows{1, Matrix(problem_.start.size(), times.size())};
  Matrix state;
  for (Index i = 0; i < times.size(); ++i) {
    timed.at(times(i), state);
    rows.controls.col(i) = state.col(0);
  }
  return find_collisions(collider_, rows, 0 * slack).empty();
}

}  // namespace gausskit
