#include "gausskit/imitation/training.hpp"

#include <algorithm>

#include "gausskit/base/error.hpp"
#include "gausskit/imitation/alignment.hpp"
#include "gausskit/imitation/reproduction.hpp"
#include "gausskit/imitation/selection.hpp"

namespace gausskit {
namespace {

/// How near a frame counts as at it: a share of the motion's size, or radians.
constexpr double kAnchorTolerance = 0.05;

std::optional<Anchor> find_anchor(const DemonstrationSet& set, double extent, Index end) {
  std::optional<Anchor> nearest;
  double least = kAnchorTolerance;
  for (Index p = 0; p < std::ssize(set.demonstrations[0].frames); ++p) {
    double distance = 0;
    double angle = 0;
    for (const Demonstration& demonstration : set.demonstrations) {
      const Pose pose = timed_frames(demonstration).at(p, static_cast<double>(end));
      for (size_t g = 0; g < set.groups.size(); ++g) {
        const auto value = demonstration.values[g].col(end * (demonstration.times.size() - 1));
        if (set.groups[g].quantity == Quantity::Position)
          distance = std::max(distance, (padded(value) - pose.b).norm() / extent);
        if (set.groups[g].quantity == Quantity::Orientation)
          angle = std::max(angle, as_quaternion(value).angularDistance(pose.rotation));
      }
    }
    // Of frames that coincide, the start takes the first and the end the last.
    const double gap = set.has_positions() ? distance : angle;
    if (gap < least || (end == 1 && gap == least)) {
      least = gap;
      nearest = {p, angle < kAnchorTolerance};
    }
  }
  return nearest;
}

Skill describe(const DemonstrationSet& set, bool classic) {
  Skill skill{
      .demonstrations = set.size(), .duration = 0, .classic = classic, .arrangement = arrangement_of(set)};
  for (const Frame& frame : set.demonstrations[0].frames) skill.frames.push_back(frame.name);
  skill.turned.resize(skill.frames.size());
  for (const Demonstration& demonstration : set.demonstrations) {
    skill.duration += demonstration.duration() / static_cast<double>(set.size());
    for (size_t p = 0; p < skill.frames.size(); ++p) {
      if (std::ranges::any_of(demonstration.frames[p].poses,
                              [](const Pose& pose) { return !pose.a.isIdentity(1e-9); }))
        skill.turned[p] = true;
    }
  }
  for (const Index end : {0, 1}) skill.anchors[end] = find_anchor(set, skill.arrangement.extent, end);
  return skill;
}

void train_classic(const DemonstrationSet& set, const TrainOptions& options, Training& training) {
  Index samples = 0;
  for (const Demonstration& demonstration : set.demonstrations) samples += demonstration.times.size();
  const Index size = 1 + set.dimensions();
  Views views(std::max<size_t>(training.skill.frames.size(), 1), Matrix(size, samples));
  Index next = 0;
  for (const Demonstration& demonstration : set.demonstrations) {
    const Vector phases = demonstration.phases();
    const Scene scene(timed_frames(demonstration), phases, training.skill.arrangement);
    for (Index p = 0; p < std::ssize(views); ++p)
      views[p].middleCols(next, phases.size()) = position_view(demonstration.values[0], phases, scene, p);
    next += phases.size();
  }
  Channel channel{set.groups[0],
                  binned_mixture(views, options.components.value(), Vector::Constant(size, 1e-4)),
                  options.regularization.value_or(1e-6)};
  training.em = expectation_maximization(channel.mixture, views,
                                         Vector::Constant(size, channel.regularization), options.iterations);
  training.skill.channels = {std::move(channel)};
}

void train_default(const DemonstrationSet& set, const TrainOptions& options, Training& training) {
  Index longest = 0;
  for (const Demonstration& demonstration : set.demonstrations)
    longest = std::max(longest, demonstration.times.size());
  const Index steps =
      std::max(std::clamp<Index>(longest, 100, 400), 4 * std::min(options.components.value_or(0), longest));
  const Vector phases = Vector::LinSpaced(steps, 0, 1);
  const Arrangement& arrangement = training.skill.arrangement;
  const Resampled plain(set, arrangement, std::vector<Vector>(set.size(), phases));
  std::optional<Resampled> warped;
  if (options.align.value_or(set.size() >= 3))
    warped.emplace(set, arrangement, align_demonstrations(set, steps));
  ChannelSettings given{.components = options.components.value_or(0),
                        .full_em = options.components || options.iterations,
                        .iterations = options.iterations,
                        .regularization = options.regularization,
                        .aligned = options.align.value_or(false)};
  const Indices all = first_indices(set.size());
  for (Index g = 0; g < std::ssize(set.groups); ++g) {
    const ChannelData data{set.groups[g], g, arrangement, phases, plain, warped ? &*warped : nullptr};
    const ChannelSettings settings = options.settings.empty()
                                         ? choose_settings(data, given, g == 0 && !options.align)
                                         : options.settings[g];
    given.aligned = settings.aligned;  // All columns keep one clock.
    Channel channel = fit_mixture(data, all, settings, g == 0 ? &training.em : nullptr);
    if (settings.correction > 0)
      channel.correction = Correction(data, residuals_of(channel, data), all).map(settings.correction);
    channel.spread = calibrate_spread(data, settings);
    training.skill.channels.push_back(std::move(channel));
    training.settings.push_back(settings);
  }
}

}  // namespace

Training train(const DemonstrationSet& set, const TrainOptions& options) {
  if (options.classic && !set.has_positions())
    throw Error("--classic learns positions, and needs the columns x and y");
  Training training{describe(set, options.classic)};
  (options.classic ? train_classic : train_default)(set, options, training);
  return training;
}

HeldOutScores leave_one_out(const DemonstrationSet& set, TrainOptions options, const Training& whole,
                            const Monitor& monitor) {
  if (set.size() > 12 && !options.classic)
    std::tie(options.settings, options.align) = std::tie(whole.settings, whole.settings[0].aligned);
  if (set.size() < 2) throw Error("--cv leaves one demonstration out, so it needs at least two");
  const ReproduceOptions reproduce;
  const Vector phases = Vector::LinSpaced(reproduce.steps, 0, 1);
  const auto n = static_cast<double>(set.size());
  const auto add = [&](std::optional<double>& mean, double value) { mean = mean.value_or(0) + value / n; };
  HeldOutScores scores;
  double coordinates = 0;
  for (Index d = 0; d < set.size(); ++d) {
    monitor.progress("leaving demonstrations out", static_cast<double>(d) / n);
    DemonstrationSet others = set;
    others.demonstrations.erase(others.demonstrations.begin() + d);
    const Skill skill = train(others, options).skill;
    const Motion motion = Reproducer(skill, reproduce).reproduce(timed_frames(set.demonstrations[d]));
    for (Index g = 0; g < std::ssize(skill.channels); ++g) {
      const ColumnGroup& group = set.groups[g];
      const Matrix errors = group.difference(set.resample(d, g, phases), motion.curves[g].values);
      const Matrix variances = motion.curves[g].covariances(
          Eigen::seqN(0, group.dimensions(), group.dimensions() + 1), Eigen::all);
      scores.coverage +=
          static_cast<double>((errors.array().abs() <= 1.96 * variances.array().sqrt() + 1e-9).count());
      coordinates += static_cast<double>(errors.size());
      const double rmse = std::sqrt(errors.colwise().squaredNorm().mean());
      if (group.quantity == Quantity::Orientation) {
        add(scores.angle_rmse, rmse);
      } else if (group.quantity == Quantity::Position || !set.has_positions()) {
        add(scores.rmse, rmse);
        add(scores.start_error, errors.leftCols(1).norm());
        add(scores.end_error, errors.rightCols(1).norm());
      }
    }
  }
  scores.coverage /= coordinates;
  return scores;
}

}  // namespace gausskit
