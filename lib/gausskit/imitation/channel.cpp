#include "gausskit/imitation/channel.hpp"

#include <algorithm>

#include "gausskit/imitation/spline.hpp"

namespace gausskit {
namespace {

Gaussian regress(const PhaseRegression& regression, double phase, double regularization) {
  Gaussian result = regression.at(phase);
  result.covariance.diagonal().array() += regularization;
  return result;
}

Curve empty_curve(const ColumnGroup& group, Index steps) {
  return {Matrix(group.width(), steps), Matrix(group.dimensions() * group.dimensions(), steps)};
}

void set_step(Curve& curve, Index step, const Gaussian& gaussian) {
  curve.values.col(step) = gaussian.mean;
  curve.covariances.col(step) = gaussian.covariance.reshaped();
}

/// Stores the leading d × d part.
void set_covariance(Curve& curve, Index step, const Matrix3d& covariance) {
  if (curve.covariances.rows() == 9) {
    Matrix3d::Map(&curve.covariances(0, step)) = covariance;
  } else {
    Eigen::Matrix2d::Map(&curve.covariances(0, step)) = covariance.topLeftCorner<2, 2>();
  }
}

}  // namespace

Matrix base_at(const Matrix& base, const Vector& phases) {
  return spline_at(base, phases).colwise().normalized();
}

Matrix Channel::to_world(const Scene& scene) const {
  const Index d = group.dimensions();
  if (group.quantity == Quantity::Extra) return Matrix::Identity(d, d);
  return scene.axes.topLeftCorner(d, d) *
         (group.quantity == Quantity::Position ? scene.scale : scene.axes.determinant());
}

ChannelPlayer::ChannelPlayer(const Channel& channel, const Vector& phases, Order order)
    : channel_(channel), phases_(phases), order_(order) {
  const Index d = channel.group.dimensions();
  if (channel.spread.size() > 0) spread_ = spline_at(channel.spread, phases);
  for (size_t p = 0; p < channel.mixture.frames.size(); ++p) {
    const PhaseRegression regression(channel.mixture.priors, channel.mixture.frames[p]);
    if (channel.group.quantity == Quantity::Extra) {
      unframed_ = empty_curve(channel.group, phases.size());
      for (Index i = 0; i < phases.size(); ++i)
        set_step(unframed_, i, regress(regression, phases(i), channel.regularization));
      continue;
    }
    auto& local = local_.emplace_back(phases.size(), Gaussian3{Vector3d::Zero(), Matrix3d::Identity()});
    for (Index i = 0; i < phases.size(); ++i) {
      const Gaussian found = regress(regression, phases(i), channel.regularization);
      local[i].mean.head(d) = found.mean;
      local[i].covariance.topLeftCorner(d, d) = found.covariance;
    }
    if (channel.group.quantity != Quantity::Orientation) continue;
    const Matrix base = base_at(channel.bases[p], phases);
    auto& attitudes = attitudes_.emplace_back();
    for (Index i = 0; i < phases.size(); ++i)
      attitudes.push_back(rotation_exp(local[i].mean) * as_quaternion(base.col(i)));
  }
}

Curve ChannelPlayer::fuse_positions(const Scene& scene) const {
  Curve curve = empty_curve(channel_.group, phases_.size());
  for (Index i = 0; i < phases_.size(); ++i) {
    const auto in_world = [&](Index p) {
      return affine_map(local_[p][i], scene.pose(p, i).a, scene.pose(p, i).b);
    };
    Gaussian3 fused = in_world(0);
    for (Index p = 1; p < std::ssize(local_); ++p) fused = product(fused, in_world(p));
    for (Index c = 0; c < curve.values.rows(); ++c) curve.values(c, i) = fused.mean(c);
    set_covariance(curve, i, fused.covariance);
  }
  return curve;
}

Curve ChannelPlayer::fuse_components_first(const Scene& scene) const {
  const Index d = channel_.group.dimensions();
  const Mixture& mixture = channel_.mixture;
  const auto regression_at = [&](Index step) {
    std::vector<Gaussian> fused(mixture.size());
    for (Index p = 0; p < std::ssize(mixture.frames); ++p) {
      Matrix a = Matrix::Identity(d + 1, d + 1);
      Vector b = Vector::Zero(d + 1);
      a.bottomRightCorner(d, d) = scene.pose(p, step).a.topLeftCorner(d, d);
      b.tail(d) = scene.pose(p, step).b.head(d);
      for (Index k = 0; k < mixture.size(); ++k) {
        const Gaussian in_world = affine_map(mixture.frames[p][k], a, b);
        fused[k] = p == 0 ? in_world : product(fused[k], in_world);
      }
    }
    return PhaseRegression(mixture.priors, fused);
  };
  Curve curve = empty_curve(channel_.group, phases_.size());
  std::optional<PhaseRegression> regression;
  for (Index i = 0; i < phases_.size(); ++i) {
    if (i == 0 || scene.moves()) regression = regression_at(i);
    set_step(curve, i, regress(*regression, phases_(i), channel_.regularization));
  }
  return curve;
}

Curve ChannelPlayer::fuse_orientations(const Scene& scene) const {
  const Index frames = std::ssize(local_);
  // Each frame's opinion, with signs that run on along the phase and agree between frames on the
  // whole. Choosing them step by step would jump where two frames disagree by half a turn.
  std::vector<std::vector<Quaterniond>> opinions(frames);
  for (Index p = 0; p < frames; ++p) {
    double agreement = 0;
    for (Index i = 0; i < phases_.size(); ++i) {
      const Quaterniond frame =
          with_sign_of(scene.pose(p, i).rotation, scene.pose(p, std::max<Index>(i - 1, 0)).rotation);
      const Quaterniond opinion = frame * attitudes_[p][i];
      opinions[p].push_back(scene.poses[p].size() > 1 && i > 0 ? with_sign_of(opinion, opinions[p].back())
                                                               : opinion);
      agreement += opinions[p][i].dot(opinions[0][i]);
    }
    for (Quaterniond& opinion : opinions[p]) opinion.coeffs() *= agreement < 0 ? -1 : 1;
  }
  Curve curve = empty_curve(channel_.group, phases_.size());
  for (Index i = 0; i < phases_.size(); ++i) {
    // The product of the Gaussians in the tangent space at their weighted mean.
    Quaterniond centre(0, 0, 0, 0);
    for (Index p = 0; p < frames; ++p)
      centre.coeffs() += opinions[p][i].coeffs() / local_[p][i].covariance.trace();
    centre.normalize();
    Gaussian3 fused;
    for (Index p = 0; p < frames; ++p) {
      const Gaussian3 in_world =
          affine_map(Gaussian3{Vector3d::Zero(), local_[p][i].covariance}, scene.pose(p, i).rotation.matrix(),
                     rotation_log(opinions[p][i] * centre.conjugate()));
      fused = p == 0 ? in_world : product(fused, in_world);
    }
    curve.values.col(i) = as_wxyz(rotation_exp(fused.mean) * centre);
    set_covariance(curve, i, fused.covariance);
  }
  return curve;
}

Curve ChannelPlayer::fuse(const Scene& scene) const {
  if (channel_.group.quantity == Quantity::Extra) return unframed_;
  const Scene steady = scene.steadied(channel_.steadiness);
  if (channel_.group.quantity == Quantity::Orientation) return fuse_orientations(steady);
  return order_ == Order::GmrFirst ? fuse_positions(steady) : fuse_components_first(steady);
}

Curve ChannelPlayer::play(const Scene& scene, const Arrangement& arrangement) const {
  Curve curve = fuse(scene);
  const Index d = channel_.group.dimensions();
  const Matrix to_world = channel_.to_world(scene);
  if (const Matrix& map = channel_.correction; map.size() > 0) {
    const Vector knots = map.col(0) + map.rightCols(map.cols() - 1) * scene.features;
    curve.values = channel_.group.displaced(
        curve.values, spline_at(to_world * knots.reshaped(d, knots.size() / d), phases_));
  }
  if (spread_.size() == 0) return curve;
  curve.covariances = spread_;
  if (channel_.group.quantity == Quantity::Extra) return curve;
  // Beyond the scenes seen in training, errors grow in proportion to the distance.
  const double stretch = std::max(1.0, scene.features.norm() / std::max(arrangement.reach, 0.5));
  const Matrix both_sides = Matrix::NullaryExpr(
      d * d, d * d, [&](Index i, Index j) { return to_world(i % d, j % d) * to_world(i / d, j / d); });
  curve.covariances.noalias() = stretch * stretch * both_sides * spread_;
  return curve;
}

}  // namespace gausskit
