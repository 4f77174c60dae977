#include "gausskit/planning/pose_search.hpp"

#include <algorithm>

#include "gausskit/robot/verification.hpp"

namespace gausskit {
namespace {

constexpr Index kMostSeeds = 8192;
/// Seeds spread from the start to the whole range over this many.
constexpr double kNearSeeds = 32;

}  // namespace

PoseSearch::PoseSearch(Collider& collider, const PoseGoal& goal, Vector start, std::uint64_t seed)
    : collider_(collider),
      aim_(goal.aim),
      reacher_(collider, goal.tool),
      start_(std::move(start)),
      random_(seed, 1) {}

void PoseSearch::try_batch(std::vector<Vector>& found) {
  const Workspace& workspace = collider_.workspace();
  for (Index lane = 0; lane < kFloatLanes; ++lane) {
    const double spread = std::min(static_cast<double>(seeds_++) / kNearSeeds, 1.0);
    for (Index j = 0; j < start_.size(); ++j) {
      const double anywhere = std::lerp(workspace.lower(j), workspace.upper(j), random_.uniform());
      collider_.value(j, lane) = static_cast<float>(std::lerp(start_(j), anywhere, spread));
    }
  }
  const LaneMask reached = reacher_.reach(aim_, 25);
  const auto position_errors = lane_values(reacher_.position_error());
  const auto angle_errors = lane_values(reacher_.angle_error());
  Index nearest = 0;
  if ((position_errors + 0.1F * angle_errors).minCoeff(&nearest) < position_error_ + 0.1 * angle_error_)
    std::tie(position_error_, angle_error_) = std::pair(position_errors(nearest), angle_errors(nearest));
  if (!xsimd::any(reached)) return;
  const LaneMask free = free_lanes(collider_, reached);
  std::vector<Vector> colliding;
  for (Index lane = 0; lane < kFloatLanes; ++lane) {
    if (is_set(reached, lane))
      (is_set(free, lane) ? found : colliding).push_back(collider_.configuration(lane));
  }
  // Only a long failure needs an explanation.
  for (size_t i = 0; i < colliding.size() && found.empty() && seeds_ > kMostSeeds / 2 && reached_++ < 200;
       ++i) {
    const double overlap = -find_contact(collider_, colliding[i]).value_or(Approach{0}).distance;
    if (overlap < overlap_) std::tie(blocked_, overlap_) = std::tie(colliding[i], overlap);
  }
}

std::vector<Vector> PoseSearch::next(Index wanted) {
  std::vector<Vector> found;
  while (std::ssize(found) < wanted && seeds_ < kMostSeeds) try_batch(found);
  std::ranges::stable_sort(found, {}, [&](const Vector& goal) { return (goal - start_).squaredNorm(); });
  return found;
}

}  // namespace gausskit
