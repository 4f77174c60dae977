#include "gausskit/imitation/channel_fit.hpp"

#include <algorithm>

#include "gausskit/gaussian/cholesky.hpp"
#include "gausskit/imitation/spline.hpp"

namespace gausskit {
namespace {

constexpr Index kBaseKnots = 24;
constexpr Index kCorrectionKnots = 40;
/// Before any evidence, a frame is trusted in proportion to how near it is: this is its sd per unit
/// of distance. It is all that weighs the frames of a single demonstration.
constexpr double kDoubtPerDistance = 0.05;

/// The orientations of one demonstration as a frame sees them.
Matrix local_orientations(const Matrix& values, const Scene& scene, Index frame) {
  Matrix local(4, values.cols());
  for (Index i = 0; i < values.cols(); ++i)
    local.col(i) = as_wxyz(scene.pose(frame, i).rotation.conjugate() * as_quaternion(values.col(i)));
  make_continuous(local);
  return local;
}

/// A smooth mean of several runs of quaternions.
Matrix mean_attitude(const std::vector<Matrix>& runs) {
  Matrix sum = runs[0];
  for (size_t d = 1; d < runs.size(); ++d)
    sum += runs[d].cwiseProduct(sum).sum() < 0 ? Matrix(-runs[d]) : runs[d];
  return spline_through(sum.colwise().normalized(), kBaseKnots);
}

/// Also sets the bases of an orientation channel.
Views views_of(const ChannelData& data, const Resampled& source, const Indices& demonstrations,
               Channel& channel) {
  const Index steps = data.phases.size();
  const Quantity quantity = data.group.quantity;
  const auto values = [&](Index d) -> const Matrix& { return source.values[data.group_index][d]; };
  std::vector<Scene> scenes;
  for (const Index d : demonstrations) scenes.push_back(source.scenes[d].steadied(channel.steadiness));
  Views views;
  for (Index p = 0; p < (quantity == Quantity::Extra ? 1 : std::ssize(scenes[0].poses)); ++p) {
    Matrix& view = views.emplace_back(1 + data.group.dimensions(), steps * std::ssize(demonstrations));
    std::vector<Matrix> attitudes;
    for (Index i = 0; i < std::ssize(demonstrations); ++i) {
      auto part = view.middleCols(i * steps, steps);
      const Matrix& own = values(demonstrations[i]);
      if (quantity == Quantity::Position) part = position_view(own, data.phases, scenes[i], p);
      if (quantity == Quantity::Extra) part << data.phases.transpose(), own;
      if (quantity == Quantity::Orientation) attitudes.push_back(local_orientations(own, scenes[i], p));
    }
    if (attitudes.empty()) continue;
    const Matrix base = base_at(channel.bases.emplace_back(mean_attitude(attitudes)), data.phases);
    for (Index i = 0; i < std::ssize(attitudes); ++i)
      view.middleCols(i * steps, steps) << data.phases.transpose(), data.group.difference(attitudes[i], base);
  }
  return views;
}

/// Variances too small to matter, for the phase and then for each coordinate.
Vector default_regularization(const ChannelData& data, const Views& views) {
  Vector variances = Vector::Constant(views[0].rows(), 1e-6);
  variances(0) = 1e-8;
  auto rest = variances.tail(variances.size() - 1);
  const Arrangement& arrangement = data.arrangement;
  if (data.group.quantity == Quantity::Position)
    rest *=
        std::pow(arrangement.extent / (arrangement.sizes.size() > 0 ? arrangement.sizes.maxCoeff() : 1), 2);
  for (Index i = 0; data.group.quantity == Quantity::Extra && i < rest.size(); ++i) {
    const auto row = views[0].row(1 + i).array();
    rest(i) *= std::max({(row - row.mean()).square().mean(), 1e-12 * row.square().mean(), 1e-100});
  }
  return variances;
}

/// Few demonstrations make covariances that are flat by chance, and their product then lands far from all of
/// them.
void shrink_covariances(Channel& channel, double shrinkage, Index demonstrations) {
  const Index d = channel.group.dimensions();
  for (size_t p = 0; p < channel.mixture.frames.size(); ++p) {
    for (Gaussian& component : channel.mixture.frames[p]) {
      const Matrix spread = conditional_on_first(component).rest.covariance;
      const double distance = channel.bases.empty()
                                  ? component.mean.tail(d).norm()
                                  : as_quaternion(base_at(channel.bases[p], component.mean.head(1)).col(0))
                                        .angularDistance(Quaterniond::Identity());
      auto block = component.covariance.bottomRightCorner(d, d);
      block -= shrinkage * spread;
      block.diagonal().array() +=
          shrinkage * spread.diagonal().mean() +
          std::pow(kDoubtPerDistance * distance / static_cast<double>(demonstrations), 2);
    }
  }
}

}  // namespace

Resampled::Resampled(const DemonstrationSet& set, const Arrangement& arrangement,
                     const std::vector<Vector>& phases)
    : values(set.groups.size()) {
  for (Index d = 0; d < set.size(); ++d) {
    scenes.emplace_back(timed_frames(set.demonstrations[d]), phases[d], arrangement);
    for (Index g = 0; g < std::ssize(values); ++g) values[g].push_back(set.resample(d, g, phases[d]));
  }
}

Matrix position_view(const Matrix& positions, const Vector& phases, const Scene& scene, Index frame) {
  Matrix view(1 + positions.rows(), positions.cols());
  Matrix3d inverse = scene.pose(frame, 0).a.inverse();
  for (Index i = 0; i < positions.cols(); ++i) {
    const Pose& pose = scene.pose(frame, i);
    if (scene.poses[frame].size() > 1) inverse = pose.a.inverse();
    const Vector3d local = inverse * (padded(positions.col(i)) - pose.b);
    view(0, i) = phases(i);
    for (Index c = 0; c < positions.rows(); ++c) view(1 + c, i) = local(c);
  }
  return view;
}

Channel fit_mixture(const ChannelData& data, const Indices& demonstrations, const ChannelSettings& settings,
                    EmResult* result) {
  Channel channel{.group = data.group, .steadiness = settings.steadiness};
  const Views views = views_of(data, settings.aligned ? *data.warped : data.plain, demonstrations, channel);
  Vector regularization = default_regularization(data, views);
  if (settings.regularization && data.group.quantity == Quantity::Position)
    regularization.tail(data.group.width()).array() += *settings.regularization;
  EmResult em{1};
  if (settings.full_em) {
    channel.mixture = binned_mixture(views, settings.components, 100 * regularization);
    em = expectation_maximization(channel.mixture, views, regularization, settings.iterations);
  } else {
    channel.mixture = phase_mixture(views, data.phases.size(), settings.components, regularization);
  }
  if (data.group.quantity != Quantity::Extra)
    shrink_covariances(channel, settings.shrinkage, std::ssize(demonstrations));
  if (result != nullptr)
    *result = {em.iterations,
               expectation_maximization(channel.mixture, views, regularization, 0).log_likelihood};
  return channel;
}

std::vector<Matrix> residuals_of(const Channel& channel, const ChannelData& data) {
  const ChannelPlayer player(channel, data.phases);
  std::vector<Matrix> residuals;
  for (Index d = 0; d < data.size(); ++d) {
    const Scene& scene = data.plain.scenes[d];
    const Matrix to_world = channel.to_world(scene);  // Orthogonal, up to scale.
    residuals.emplace_back((to_world.transpose() / to_world.col(0).squaredNorm()) *
                           data.group.difference(data.values(d), player.fuse(scene).values));
  }
  return residuals;
}

Correction::Correction(const ChannelData& data, const std::vector<Matrix>& residuals,
                       const Indices& demonstrations)
    : data_(data),
      knots_(data.group.dimensions() * kCorrectionKnots, demonstrations.size()),
      features_(data.plain.scenes[0].features.size(), demonstrations.size()) {
  for (Index i = 0; i < std::ssize(demonstrations); ++i) {
    knots_.col(i) = spline_through(residuals[demonstrations[i]], kCorrectionKnots).reshaped();
    features_.col(i) = data.plain.scenes[demonstrations[i]].features;
  }
  centre_ = features_.rowwise().mean();
  features_.colwise() -= centre_;
}

/// The weight of each demonstration, for each column of centred features.
Matrix Correction::weights(const Matrix& features, double strength) const {
  // The penalty is kMiddlePenalty (1 - s) / s; both sides are multiplied by s, which may be 0.
  const bool dual = features_.cols() < features_.rows();
  Matrix gram = strength * (dual ? multiply(features_.transpose(), features_)
                                 : multiply(features_, features_.transpose()));
  gram.diagonal().array() += kMiddlePenalty * (1 - strength);
  factorize(gram);
  const auto solve = [&](const Matrix& right) {
    return solve_upper(gram, solve_lower(gram, strength * right));
  };
  return dual ? solve(multiply(features_.transpose(), features))
              : multiply(features_.transpose(), solve(features));
}

Matrix Correction::map(double strength) const {
  Matrix features(centre_.size(), 1 + centre_.size());
  features << -centre_, Matrix::Identity(centre_.size(), centre_.size());
  return multiply(knots_, weights(features, strength));
}

Matrix Correction::at(const Scene& scene, double strength) const {
  const Vector knots = knots_ * weights(scene.features - centre_, strength).col(0);
  return spline_at(knots.reshaped(data_.group.dimensions(), kCorrectionKnots), data_.phases);
}

}  // namespace gausskit
