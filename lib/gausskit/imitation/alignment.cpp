#include "gausskit/imitation/alignment.hpp"

#include <algorithm>

#include "gausskit/base/parallel.hpp"
#include "gausskit/imitation/scene.hpp"
#include "gausskit/imitation/spline.hpp"

namespace gausskit {
namespace {

constexpr Index kStages = 100;

/// What is matched, in the demonstration's own phase: its position in each frame, less the straight
/// line between its ends there, which depends on the scene and not on the timing; and the share of
/// the way that it has gone.
Matrix signature(const DemonstrationSet& set, Index d, const Vector& phases) {
  const Matrix values = set.resample(d, 0, phases);
  const TimedFrames timed = timed_frames(set.demonstrations[d]);
  const Index frames = set.has_positions() ? std::ssize(timed.frames) : 0;
  Eigen::RowVectorXd progress = Eigen::RowVectorXd::Zero(phases.size());
  for (Index i = 1; i < phases.size(); ++i)
    progress(i) = progress(i - 1) + (values.col(i) - values.col(i - 1)).norm();
  const double way = std::max(progress(phases.size() - 1), 1e-100);
  progress /= way;
  Matrix result(frames > 0 ? 3 * frames + 1 : values.rows() + 1, phases.size());
  result.row(0) = progress;
  if (frames == 0) result.bottomRows(values.rows()) = values / way;
  for (Index p = 0; p < frames; ++p) {
    auto local = result.middleRows<3>(1 + 3 * p);
    for (Index i = 0; i < phases.size(); ++i) {
      const Pose pose = timed.at(p, phases(i));
      local.col(i) = pose.rotation.conjugate() * (padded(values.col(i)) - pose.b) / way;
    }
    local -=
        (local.col(0) * (1 - progress.array()).matrix() + local.col(phases.size() - 1) * progress).eval();
  }
  return result;
}

/// For each column of `reference`, the mean index of the columns of `own` matched to it.
Vector warp_to(const Matrix& reference, const Matrix& own) {
  constexpr double detour = 2e-4;  // Keeps pauses, where every match is as good, from warping at random.
  Matrix cost = Matrix::Constant(kStages + 1, kStages + 1, HUGE_VAL);
  cost(0, 0) = 0;
  for (Index j = 0; j < kStages; ++j) {
    for (Index i = 0; i < kStages; ++i) {
      cost(i + 1, j + 1) = (reference.col(i) - own.col(j)).squaredNorm() +
                           std::min({cost(i, j), cost(i, j + 1) + detour, cost(i + 1, j) + detour});
    }
  }
  Vector sums = Vector::Zero(kStages);
  Vector counts = Vector::Zero(kStages);
  for (Index i = kStages - 1, j = kStages - 1; i >= 0;) {
    sums(i) += static_cast<double>(j);
    counts(i) += 1;
    if (cost(i, j) <= std::min(cost(i, j + 1), cost(i + 1, j)) + detour) {
      --i;
      --j;
    } else {
      --(cost(i, j + 1) < cost(i + 1, j) ? i : j);
    }
  }
  return sums.cwiseQuotient(counts);
}

}  // namespace

std::vector<Vector> align_demonstrations(const DemonstrationSet& set, Index steps) {
  const Vector stages = Vector::LinSpaced(kStages, 0, 1);
  const auto n = static_cast<double>(set.size());
  std::vector<Matrix> signatures(set.size());
  parallel_for(set.size(), [&](Index d) { signatures[d] = signature(set, d, stages); });
  // Start from the most typical demonstration: the mean of unaligned ones has plateaus that none has.
  const Matrix blur = std::accumulate(signatures.begin() + 1, signatures.end(), signatures[0]) / n;
  Matrix reference =
      std::ranges::min(signatures, {}, [&](const Matrix& own) { return (own - blur).squaredNorm(); });
  Matrix warps(set.size(), kStages);
  for (int round = 0; round < 3; ++round) {
    parallel_for(set.size(), [&](Index d) { warps.row(d) = warp_to(reference, signatures[d]); });
    reference.setZero();
    for (Index d = 0; d < set.size(); ++d) {
      for (Index i = 0; i < kStages; ++i) reference.col(i) += signatures[d].col(std::lround(warps(d, i))) / n;
    }
  }
  warps = spline_at(spline_through(warps, 25), stages);
  for (Index d = 0; d < set.size(); ++d) {
    warps.row(d).array() -= double{warps(d, 0)};
    warps.row(d) /= double{warps(d, kStages - 1)};
  }
  const Vector mean = warps.colwise().mean();
  std::vector<Vector> phases(set.size(), Vector(steps));
  for (Index i = 0; i < steps; ++i) {
    const auto [before, share] = locate_time(mean, static_cast<double>(i) / static_cast<double>(steps - 1));
    for (Index d = 0; d < set.size(); ++d)
      phases[d](i) = std::lerp(warps(d, before), warps(d, before + 1), share);
  }
  return phases;
}

}  // namespace gausskit
