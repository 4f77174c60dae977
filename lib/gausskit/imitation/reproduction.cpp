#include "gausskit/imitation/reproduction.hpp"

#include <Eigen/Cholesky>

#include <algorithm>

#include "gausskit/base/error.hpp"
#include "gausskit/base/random.hpp"
#include "gausskit/base/text.hpp"

namespace gausskit {
namespace {

/// In phase, for central differences.
constexpr double kVelocityStep = 1e-5;
/// In phase: how soon the spread reaches its measured size beside a pin that the demonstrations met.
constexpr double kTaperWidth = 0.015;
constexpr double kLeastWaypointGap = 1e-3;

}  // namespace

Reproducer::Reproducer(const Skill& skill, const ReproduceOptions& options)
    : skill_(skill),
      steps_(options.steps),
      duration_(options.duration.value_or(skill.duration)),
      with_velocities_(options.with_velocities) {
  const Index rows = with_velocities_ ? 3 * steps_ : steps_;
  phases_.resize(rows + std::ssize(options.vias));
  for (Index i = 0; i < steps_; ++i) phases_(i) = static_cast<double>(i) / static_cast<double>(steps_ - 1);
  if (with_velocities_) {
    phases_.segment(steps_, steps_) = (phases_.head(steps_).array() - kVelocityStep).max(0);
    phases_.segment(2 * steps_, steps_) = (phases_.head(steps_).array() + kVelocityStep).min(1);
  }
  Names columns;
  for (const Channel& channel : skill.channels)
    columns.insert(columns.end(), channel.group.names.begin(), channel.group.names.end());
  for (Index v = 0; v < std::ssize(options.vias); ++v) {
    phases_(rows + v) = options.vias[v].phase;
    for (const auto& entry : options.vias[v].values)
      require_name(columns, entry.first, "--via: the skill has no column");
  }
  features_ = variation_features(phases_);
  choose_pins(options);
  for (const Channel& channel : skill.channels) {
    Track& track = tracks_.emplace_back(
        Track{{channel, phases_, options.order}, waypoints_of(channel.group, options.vias)});
    for (Index c = 0; c < channel.group.dimensions(); ++c)
      track.coordinates.push_back(coordinate_of(track.waypoints, c));
  }
}

void Reproducer::choose_pins(const ReproduceOptions& options) {
  if (!options.pins && !skill_.classic) pins_ = skill_.anchors;
  const Names names = options.pins.value_or(Names());
  if (names.size() > 2) throw UsageError("--pin takes one frame for the start and one for the end");
  const auto anchors = [&](Index end, Index frame) {
    return skill_.anchors[end] && skill_.anchors[end]->frame == frame;
  };
  for (Index i = 0; i < std::ssize(names); ++i) {
    const Index frame = require_name(skill_.frames, names[i], "--pin: the skill has no frame");
    // A frame pins the end that the demonstrations had there; else the order of the names, or of the frames,
    // decides.
    Index end = names.size() == 2 ? i : Index{frame > 0};
    if (anchors(0, frame) != anchors(1, frame) &&
        (names.size() == 1 || fold_name(names[0]) != fold_name(names[1])))
      end = anchors(1, frame) ? 1 : 0;
    if (pins_[end]) end = 1 - end;
    pins_[end] = {frame,
                  skill_.turned[frame] || (anchors(end, frame) && skill_.anchors[end]->with_orientation)};
  }
}

Names Reproducer::pinned() const {
  Names names;
  for (const auto& pin : pins_) {
    if (pin) names.push_back(skill_.frames[pin->frame]);
  }
  return names;
}

std::vector<Reproducer::Waypoint> Reproducer::waypoints_of(const ColumnGroup& group,
                                                           const std::vector<ViaPoint>& vias) const {
  const bool orientation = group.quantity == Quantity::Orientation;
  std::vector<Waypoint> waypoints;
  for (const Index end : {0, 1}) {
    const auto& pin = pins_[end];
    if (!pin || group.quantity == Quantity::Extra || (orientation && !pin->with_orientation)) continue;
    const auto& anchor = skill_.anchors[end];
    const bool natural = !skill_.classic && anchor && anchor->frame == pin->frame &&
                         (!orientation || anchor->with_orientation);
    waypoints.push_back({end * (steps_ - 1), pin->frame, natural, Vector::Zero(group.width())});
  }
  for (Index v = 0; v < std::ssize(vias); ++v) {
    Vector values = Vector::Constant(group.width(), NAN);
    for (const auto& [name, value] : vias[v].values) {
      if (const auto column = find_name(group.names, name)) values(*column) = value;
    }
    if (values.array().isNaN().all()) continue;
    if (orientation && !(std::abs(values.norm() - 1) < 0.05))
      throw UsageError("--via: an orientation is a unit quaternion, with all of qw, qx, qy and qz");
    waypoints.push_back({phases_.size() - std::ssize(vias) + v, std::nullopt, false,
                         orientation ? values.normalized() : values});
  }
  return waypoints;
}

Reproducer::Coordinate Reproducer::coordinate_of(const std::vector<Waypoint>& waypoints,
                                                 Index coordinate) const {
  Coordinate result{.taper = Vector::Ones(phases_.size())};
  Indices fixed;

  Indices tightly_pinned;
  for (Index w = 0; w < std::ssize(waypoints); ++w) {
    const Waypoint& waypoint = waypoints[w];
    if (std::isnan(waypoint.values(coordinate))) continue;
    const double phase = phases_(waypoint.place);
    if (std::ranges::any_of(
            fixed, [&](Index place) { return std::abs(phases_(place) - phase) < kLeastWaypointGap; })) {
      throw UsageError(
          "--via {} is within {} of another via-point or a pinned end; move it, or use --pin none", phase,
          kLeastWaypointGap);
    }
    result.waypoints.push_back(w);
    fixed.push_back(waypoint.place);

    if (waypoint.natural) {
      result.taper.array() *= 1 - (-((phases_.array() - phase) / kTaperWidth).square()).exp();
    } else {
      result.tight.push_back(waypoint.place);
      if (waypoint.frame) tightly_pinned.push_back(waypoint.place);
    }
  }
  result.mean_gain = blend_weights(phases_(fixed), phases_);
  const Bend tight(features_, result.tight, phases_(tightly_pinned));
  result.tight_gain = tight.gain;
  result.sd_factor = tight.sd.cwiseProduct(result.taper);
  return result;
}

std::vector<Frame> Reproducer::frames_of(const Situation& situation) const {
  std::vector<Frame> frames =
      match_frames(situation, skill_.frames, skill_.arrangement.dimensions, "situation");
  for (size_t p = 0; p < frames.size(); ++p) {
    if (!skill_.turned[p] || frames[p].oriented) continue;
    throw Error("situation {}: the frame {} was turned in training, so it needs {}", quote(situation.name),
                quote(frames[p].name),
                skill_.arrangement.dimensions == 2 ? "an angle" : "a quaternion (qw, qx, qy, qz)");
  }
  return frames;
}

TimedFrames Reproducer::on_clock(const std::vector<Frame>& frames) const {
  double first = HUGE_VAL;
  for (const Frame& frame : frames) first = frame.moves() ? std::min(first, frame.times[0]) : first;
  return {frames, std::isfinite(first) ? std::max(first, 0.0) : 0, duration_};
}

Curve Reproducer::bent_curve(Index channel, const Scene& scene) const {
  const Track& track = tracks_[channel];
  const ColumnGroup& group = skill_.channels[channel].group;
  Curve curve = track.player.play(scene, skill_.arrangement);
  if (track.waypoints.empty()) return curve;
  Matrix targets(group.width(), track.waypoints.size());
  Indices places;
  for (const Waypoint& waypoint : track.waypoints) {
    auto target = targets.col(std::ssize(places));
    places.push_back(waypoint.place);
    target = waypoint.values;
    if (!waypoint.frame) continue;
    const Pose& pose = scene.pose(*waypoint.frame, waypoint.place);
    target = group.quantity == Quantity::Position ? Vector(pose.b.head(group.width()))
                                                  : Vector(as_wxyz(pose.rotation));
  }
  const Matrix misses = group.difference(targets, curve.values(Eigen::all, places));
  Matrix change(group.dimensions(), phases_.size());
  for (Index c = 0; c < change.rows(); ++c) {
    const Coordinate& coordinate = track.coordinates[c];
    change.row(c) = Eigen::RowVectorXd(misses(c, coordinate.waypoints)).lazyProduct(coordinate.mean_gain);
  }
  curve.values = group.displaced(curve.values, change);
  // A pinned position is the frame's own number, without the rounding of the sum.
  for (Index w = 0; w < targets.cols() && group.quantity == Quantity::Position; ++w) {
    if (track.waypoints[w].frame) curve.values.col(places[w]) = targets.col(w);
  }
  return curve;
}

Matrix Reproducer::variation(Index channel, const Matrix& covariances, const Matrix& normals) const {
  const Index d = normals.rows();
  const Matrix sds = covariances(Eigen::seqN(0, d, d + 1), Eigen::all).cwiseSqrt();
  Matrix unit = normals * features_;
  for (Index i = 0; i < unit.cols(); ++i) {
    const Vector scale = sds.col(i).cwiseMax(1e-150).cwiseInverse();
    Matrix correlation = scale.asDiagonal() * covariances.col(i).reshaped(d, d) * scale.asDiagonal();
    correlation.diagonal().setConstant(1 + 1e-9);
    unit.col(i) = Matrix(correlation.llt().matrixL()) * unit.col(i);
  }
  for (Index c = 0; c < d; ++c) {
    const Coordinate& coordinate = tracks_[channel].coordinates[c];
    unit.row(c) -= Eigen::RowVectorXd(unit(c, coordinate.tight)).lazyProduct(coordinate.tight_gain);
    unit.row(c).array() *= coordinate.taper.transpose().array();
  }
  return unit.cwiseProduct(sds);
}

Motion Reproducer::finish(std::vector<Curve> curves) const {
  Motion motion;
  for (size_t g = 0; g < curves.size(); ++g) {
    Curve& curve = curves[g];
    const std::vector<Coordinate>& coordinates = tracks_[g].coordinates;
    const Index d = std::ssize(coordinates);
    for (Index i = 0; i < d * d && !tracks_[g].waypoints.empty(); ++i) {
      curve.covariances.row(i).array() *=
          (coordinates[i % d].sd_factor.array() * coordinates[i / d].sd_factor.array()).transpose();
    }
    Matrix values = curve.values.leftCols(steps_);
    const bool orientation = skill_.channels[g].group.quantity == Quantity::Orientation;
    if (orientation) make_continuous(values);
    if (with_velocities_) {
      Matrix& velocities = motion.velocities.emplace_back(values.rows(), steps_);
      for (Index i = 0; i < steps_; ++i) {
        const auto beside = [&](Index place) {
          return curve.values.col(place) *
                 (orientation && curve.values.col(place).dot(values.col(i)) < 0 ? -1 : 1);
        };
        velocities.col(i) = (beside(2 * steps_ + i) - beside(steps_ + i)) /
                            (duration_ * (phases_(2 * steps_ + i) - phases_(steps_ + i)));
      }
    }
    motion.curves.push_back({std::move(values), curve.covariances.leftCols(steps_)});
  }
  return motion;
}

Motion Reproducer::reproduce(const TimedFrames& frames) const {
  const Scene scene(frames, phases_, skill_.arrangement);
  std::vector<Curve> curves;
  for (Index g = 0; g < std::ssize(tracks_); ++g) curves.push_back(bent_curve(g, scene));
  return finish(std::move(curves));
}

Motion Reproducer::sample(const TimedFrames& frames, std::uint64_t seed, std::uint64_t draw) const {
  const Scene scene(frames, phases_, skill_.arrangement);
  Random random(seed, draw);
  std::vector<Curve> curves;
  for (Index g = 0; g < std::ssize(tracks_); ++g) {
    const ColumnGroup& group = skill_.channels[g].group;
    Curve& curve = curves.emplace_back(bent_curve(g, scene));
    curve.values = group.displaced(
        curve.values, variation(g, curve.covariances, random.normals(group.dimensions(), features_.rows())));
  }
  return finish(std::move(curves));
}

}  // namespace gausskit
