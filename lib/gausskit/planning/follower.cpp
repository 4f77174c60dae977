#include "gausskit/planning/follower.hpp"

#include <Eigen/Cholesky>

#include <algorithm>

#include "gausskit/base/error.hpp"
#include "gausskit/base/statistics.hpp"
#include "gausskit/planning/collision_cost.hpp"
#include "gausskit/planning/endpoints.hpp"
#include "gausskit/planning/limit_cost.hpp"
#include "gausskit/planning/pose_cost.hpp"
#include "gausskit/planning/pose_search.hpp"
#include "gausskit/planning/router.hpp"
#include "gausskit/planning/search.hpp"
#include "gausskit/robot/verification.hpp"

namespace gausskit {
namespace {

/// Of the mean squared deviation in sds, against a prior whose energy is 1 for the path itself.
constexpr double kPoseWeight = 200;
/// A pose further than this many sds from where the arm can be is out of reach.
constexpr double kReachSds = 3;

/// The configurations along the path from one solution for its first pose, one column per support state.
struct Track {
  Matrix knots;
  /// Per knot: by how many sds it misses its pose, and whether it is free.
  Vector misses;
  std::vector<bool> free;
  bool reaches_end = false;
  double badness = 0;
};

class Follower {
 public:
  Follower(const Problem& problem, const PlanOptions& options, Collider& collider, Plan& result)
      : problem_(problem),
        path_(*problem.path),
        options_(options),
        collider_(collider),
        result_(result),
        reacher_(collider, path_.tool),
        intervals_(std::clamp<Index>(path_.times.size() / 2, 32, 400)),
        step_((path_.times(path_.times.size() - 1) - path_.times(0)) / static_cast<double>(intervals_)) {}

  void run() {
    const PoseGoal first{path_.tool, path_.poses[0].aim};
    PoseSearch search(collider_, first, problem_.start, options_.seed);
    std::vector<Track> tracks;
    const auto usable = [](const Track& track) {
      return track.reaches_end && track.misses.maxCoeff() < kReachSds;
    };
    for (Index round = 0; round < 6 && std::ranges::count_if(tracks, usable) < 24; ++round) {
      const std::vector<Vector> starts = search.next(32);
      for (Index i = 0; i < std::ssize(starts); i += kFloatLanes)
        add_tracks(std::span(starts).subspan(i), tracks);
    }
    if (tracks.empty()) return refuse_pose(0, search);
    std::ranges::stable_sort(tracks, {}, &Track::badness);
    if (std::ranges::none_of(tracks, usable)) return explain(tracks);
    std::erase_if(tracks, [&](const Track& track) { return !usable(track); });
    for (Index i = 0; i < std::min<Index>(std::ssize(tracks), 4) && !result_.trajectory; ++i)
      attempt(tracks[i]);
  }

 private:
  /// Along the straight line between rows.
  ToolPath::Pose pose_at(double s) const {
    const auto [row, share] = locate_time(path_.times, path_.times(0) + s * step_);
    ToolPath::Pose pose = path_.poses[row];
    const ToolPath::Pose& next = path_.poses[std::min<size_t>(row + 1, path_.poses.size() - 1)];
    *pose.aim.position += share * (*next.aim.position - *pose.aim.position);
    if (pose.aim.orientation)
      pose.aim.orientation = pose.aim.orientation->slerp(share, *next.aim.orientation);
    pose.covariance += share * (next.covariance - pose.covariance);
    pose.turn_covariance += share * (next.turn_covariance - pose.turn_covariance);
    return pose;
  }

  /// By the largest sds, so never too many.
  static double miss_in_sds(const ToolPath::Pose& pose, double metres, double radians) {
    return std::max((metres - Reacher::kPositionTolerance) / std::sqrt(pose.covariance.trace()),
                    (radians - Reacher::kAngleTolerance) / std::sqrt(pose.turn_covariance.trace()));
  }

  void add_tracks(std::span<const Vector> starts, std::vector<Track>& tracks) {
    const Index count = std::min(kFloatLanes, std::ssize(starts));
    const Index d = problem_.start.size();
    std::vector<Track> own(count, {Matrix(d, intervals_ + 1), Vector(intervals_ + 1)});
    for (Index lane = 0; lane < kFloatLanes; ++lane) {
      for (Index j = 0; j < d; ++j) collider_.value(j, lane) = static_cast<float>(starts[lane % count](j));
    }
    for (Index k = 0; k <= intervals_; ++k) {
      const ToolPath::Pose pose = pose_at(static_cast<double>(k));
      const LaneMask reached = reacher_.reach(pose.aim, k == intervals_ ? 40 : 6);
      const LaneMask free = free_lanes(collider_, LaneMask(true));
      for (Index lane = 0; lane < count; ++lane) {
        Track& track = own[lane];
        track.knots.col(k) = collider_.configuration(lane);
        track.misses(k) = std::max(
            0.0, miss_in_sds(pose, reacher_.position_error().get(lane), reacher_.angle_error().get(lane)));
        track.free.push_back(is_set(free, lane));
        track.reaches_end = is_set(reached && free, lane);
      }
    }
    for (Track& track : own) {
      const Matrix steps = track.knots.rightCols(intervals_) - track.knots.leftCols(intervals_);
      const auto blocked = static_cast<double>(std::count(track.free.begin(), track.free.end(), false));
      track.badness = std::sqrt(steps.squaredNorm() * static_cast<double>(intervals_)) +
                      0.3 * (track.knots.col(0) - problem_.start).norm() + 30 * track.misses.maxCoeff() +
                      20 * blocked / static_cast<double>(intervals_);
      tracks.push_back(std::move(track));
    }
  }

  double time_of(Index knot) const { return path_.times(0) + static_cast<double>(knot) * step_; }

  void refuse_pose(Index knot, const PoseSearch& search) {
    result_.status = Plan::Status::InvalidGoal;
    result_.reason = fmt::format("at t = {:.4g} s the path {}: {}", time_of(knot),
                                 search.blocked() ? "is blocked" : "leaves the workspace",
                                 why_no_configuration(problem_, collider_, search, options_.clearance));
    result_.overlap = search.overlap();
  }

  /// Names the first pose that no configuration reaches, or else where the best track is lost.
  void explain(const std::vector<Track>& tracks) {
    const auto lost_at = [](const Track& track) {
      return std::find_if(track.misses.begin(), track.misses.end() - 1,
                          [](double miss) { return miss >= kReachSds; }) -
             track.misses.begin();
    };
    const Track& furthest = *std::ranges::max_element(tracks, {}, lost_at);
    const Index lost = lost_at(furthest);
    Index first_missed = lost;
    while (first_missed > 1 && furthest.misses(first_missed - 1) > 0) --first_missed;
    for (const Index k : thinned(intervals_ + 1 - first_missed, 40)) {
      const PoseGoal goal{path_.tool, pose_at(static_cast<double>(first_missed + k)).aim};
      PoseSearch search(collider_, goal, furthest.knots.col(first_missed + k), options_.seed);
      if (search.next(1).empty() && (!search.blocked() || first_missed + k == intervals_))
        return refuse_pose(first_missed + k, search);
    }
    result_.reason = fmt::format(
        "the arm cannot follow the path past t = {:.4g} s without leaving it, because of a joint limit or a "
        "singularity",
        time_of(lost));
  }

  GpTrajectory through(const Matrix& knots, Index order) const {
    const Index d = knots.rows();
    GpTrajectory trajectory{order, Matrix::Zero(order * d, intervals_ + 1)};
    trajectory.states.topRows(d) = knots;
    for (Index k = 0; k <= intervals_; ++k) {
      const Index before = std::max<Index>(k - 1, 0);
      const Index after = std::min(k + 1, intervals_);
      // Timing brings the robot to rest at the ends, unless it is uniform.
      if (after - before == 2 || options_.order == 2)
        trajectory.states.col(k).segment(d, d) =
            (knots.col(after) - knots.col(before)) / static_cast<double>(after - before);
      if (after - before == 2 && order > 2)
        trajectory.states.col(k).tail(d) = knots.col(after) - 2 * knots.col(k) + knots.col(before);
    }
    for (const Index end : {Index{0}, intervals_}) {  // The next control point must be within bounds too.
      const double third = end == 0 ? 1.0 / 3 : -1.0 / 3;
      auto rate = trajectory.states.col(end).segment(d, d);
      rate = ((knots.col(end) + third * rate)
                  .cwiseMax(collider_.workspace().lower)
                  .cwiseMin(collider_.workspace().upper) -
              knots.col(end)) /
             third;
    }
    return trajectory;
  }

  /// With each blocked stretch replaced by a searched way round.
  std::optional<Matrix> with_detours(const Track& track) const {
    Matrix knots = track.knots;
    Random random(options_.seed);
    for (Index from = 0; from < intervals_; ++from) {
      if (track.free[from + 1]) continue;
      Index to = from + 1;
      while (!track.free[to]) ++to;
      const Index room = 2 + (to - from) / 2;
      for (Index k = 0; k < room && from > 0 && track.free[from - 1]; ++k) --from;
      for (Index k = 0; k < room && to < intervals_ && track.free[to + 1]; ++k) ++to;
      const auto corners = search_path(collider_, knots.col(from), knots.col(to), {0.003, 100'000}, random);
      if (!corners) return std::nullopt;
      knots.middleCols(from, to - from + 1) =
          along_polyline(*corners, 2, to - from).states.topRows(knots.rows());
      from = to - 1;
    }
    return knots;
  }

  void attempt(const Track& track) {
    Problem approach = problem_;
    approach.path.reset();
    Plan approached;
    const Vector first = track.knots.col(0);
    const bool is_there =
        (first - problem_.start).cwiseAbs().maxCoeff() < 1e-6 && problem_.start_velocity.isZero(0);
    if (!is_there) Router(approach, first, options_, collider_, approached).run(100'000);
    result_.iterations += approached.iterations;
    if (!is_there && !approached.trajectory) {
      if (result_.reason.empty())
        result_.reason = "no way was found from the start to the path's first pose: " + approached.reason;
      return;
    }
    Finisher finisher(problem_, options_, collider_);
    if (!is_there) finisher.start_after(*approached.trajectory);
    finisher.limit_rate(1 / step_);
    const Index lead = is_there ? 0 : approached.trajectory->path.segments();
    if (optimize(track.knots, track, 1, finisher, lead)) return;
    if (const auto knots = with_detours(track); knots && *knots != track.knots)
      optimize(*knots, track, 600, finisher, lead);
    if (result_.trajectory || !result_.reason.empty()) return;
    result_.reason = "no free trajectory was found near the path";
    const Index blocked = std::find(track.free.begin(), track.free.end(), false) - track.free.begin();
    if (const auto fault = blocked <= intervals_ ? why_invalid(problem_, collider_, track.knots.col(blocked),
                                                               options_.clearance)
                                                 : std::nullopt)
      result_.reason += fmt::format("; on it, at t = {:.4g} s, {}", time_of(blocked), fault->reason);
  }

  /// `lead` is the number of segments of the approach, and `firmness` a factor on the weight of collisions.
  /// The constant-acceleration prior hardly holds a step back, so it only finishes what the other has found.
  bool optimize(Matrix knots, const Track& track, double firmness, Finisher& finisher, Index lead) {
    const Workspace& workspace = collider_.workspace();
    const Index factors = std::clamp(path_.times.size(), 2 * intervals_, 4 * intervals_);
    const double margin = 0.01 * workspace.largest_levers.maxCoeff();
    double weight = firmness * kPoseWeight /
                    (static_cast<double>(intervals_ * CollisionCost::kChecksPerInterval) * margin * margin);
    for (Index order = 2; order <= options_.order; ++order) {
      GpTrajectory trajectory = through(knots, order);
      PoseCost poses(collider_, trajectory, path_.tool, kPoseWeight / static_cast<double>(factors));
      for (const double s : Vector::LinSpaced(factors, 0, static_cast<double>(intervals_)))
        poses.add_pose(s, pose_at(s));
      CollisionCost collisions(collider_, trajectory, margin, weight);
      LimitCost limits(workspace.lower, workspace.upper, Vector::Constant(trajectory.joints(), kUnbounded),
                       1e6);
      const GpTrajectory ideal = order == 2 ? through(track.knots, order) : trajectory;
      Linearization prior(ideal, false);
      Solver(SolverKind::Gpmp2, ideal, 1, {}).linearize(ideal, prior);
      // The gradient step is far too slow for factors as stiff as these. A uniform timing is as slow as the
      // sharpest bend, so there smoothness counts for more.
      Solver solver(SolverKind::Gpmp2, trajectory,
                    std::sqrt(std::max(prior.cost, 1e-6) / (order == 2 ? 1 : 10)),
                    {&poses, &collisions, &limits});
      bool free = false;
      for (Index round = 0; round < 8 && !free; ++round) {
        if (solver.improve(trajectory, 30, 0.003)) {
          trajectory.confine(workspace.lower, workspace.upper);
          free = order < options_.order ? finisher.is_free(trajectory.path())
                                        : finisher.accept(trajectory.path(), std::nullopt, result_);
          for (const double s : finisher.collisions()) collisions.add_check(s);
        }
        if (!free) collisions.set_weight(weight *= 5);
      }
      result_.iterations += solver.steps();
      if (!free || order == options_.order) return free && measure(trajectory.path(), lead);
      knots = trajectory.states.topRows(knots.rows());
    }
    return false;
  }

  /// At the path's rows, and at four places in each interval. False, and the plan is withdrawn, if it strays
  /// too far.
  bool measure(const SplinePath& joints, Index lead) {
    Following following{static_cast<double>(lead), step_};
    ToolMotion motion(problem_.start.size());
    Matrix state;
    double worst_time = 0;
    Vector places(path_.times.size() + 4 * intervals_);
    places << (path_.times.array() - path_.times(0)) / step_,
        Vector::LinSpaced(4 * intervals_, 0, static_cast<double>(intervals_));
    for (const double s : places) {
      const ToolPath::Pose pose = pose_at(s);
      joints.expand(s, state);
      collider_.set_all(state.col(0));
      motion.update(collider_, path_.tool);
      Vector3d shift = first_lane(motion.frame.origin) - *pose.aim.position;
      if (pose.aim.flat) shift.z() = 0;
      const Vector3d turn =
          pose.aim.orientation ? first_lane(turn_between(frame_of(*pose.aim.orientation), motion.frame).first)
                               : Vector3d::Zero();
      if (shift.norm() > following.metres)
        std::tie(following.metres, worst_time) = std::pair(shift.norm(), path_.times(0) + s * step_);
      following.radians = std::max(following.radians, 2 * std::asin(std::min(0.5 * turn.norm(), 1.0)));
      following.sds = std::max(following.sds, std::sqrt(shift.dot(pose.covariance.llt().solve(shift)) +
                                                        turn.dot(pose.turn_covariance.llt().solve(turn))));
    }
    if (following.metres <= path_.most_deviation) {
      result_.following = following;
      return true;
    }
    result_.trajectory.reset();
    if (following.metres > least_deviation_) return false;
    least_deviation_ = following.metres;
    result_.reason = fmt::format(
        "at t = {:.4g} s the best trajectory found is {:.3g} m from the path, more than --max-deviation",
        worst_time, following.metres);
    return false;
  }

  const Problem& problem_;
  const ToolPath& path_;
  const PlanOptions& options_;
  Collider& collider_;
  Plan& result_;
  Reacher reacher_;
  Index intervals_;
  /// The path's seconds per unit of s.
  double step_;
  double least_deviation_ = kUnbounded;
};

}  // namespace

void follow_path(const Problem& problem, const PlanOptions& options, Collider& collider, Plan& result) {
  Follower(problem, options, collider, result).run();
}

}  // namespace gausskit
