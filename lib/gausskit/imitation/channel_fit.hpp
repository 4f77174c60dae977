#pragma once

#include "gausskit/imitation/channel.hpp"

namespace gausskit {

/// The ridge penalty of a correction of strength 1/2, in squared sizes of the motion.
constexpr double kMiddlePenalty = 0.15;

/// How one channel of the default model is fitted.
struct ChannelSettings {
  Index components = 0;
  /// Fit by EM on the values too, not on the phase alone.
  bool full_em = false;
  std::optional<Index> iterations;
  /// In frame coordinates; default tiny beside the motion.
  std::optional<double> regularization;
  bool aligned = false;
  /// From 0 to 1: how far each covariance is pulled towards a sphere of its size.
  double shrinkage = 0.8;
  double steadiness = 0;
  /// From 0 to 1: the strength of the ridge regression of residuals on the scene's features.
  double correction = 0.33;
};

/// Each demonstration at a list of phases, with its scene.
struct Resampled {
  Resampled(const DemonstrationSet& set, const Arrangement& arrangement, const std::vector<Vector>& phases);

  std::vector<Scene> scenes;
  /// Per column group and demonstration.
  std::vector<std::vector<Matrix>> values;
};

/// Everything that fitting a channel reads.
struct ChannelData {
  const ColumnGroup& group;
  Index group_index;
  const Arrangement& arrangement;
  /// Evenly spaced.
  const Vector& phases;
  const Resampled& plain;
  /// Null unless alignment is an option.
  const Resampled* warped;

  const Matrix& values(Index demonstration) const { return plain.values[group_index][demonstration]; }
  Index size() const { return std::ssize(plain.scenes); }
};

/// A position as its frame sees it: A⁻¹ (x - b), under the phase.
Matrix position_view(const Matrix& positions, const Vector& phases, const Scene& scene, Index frame);

/// The mixture of the given demonstrations, without correction or spread.
/// `result`, unless it is null, gets the iterations and the log likelihood.
Channel fit_mixture(const ChannelData& data, const Indices& demonstrations, const ChannelSettings& settings,
                    EmResult* result = nullptr);

/// For each demonstration, what the channel's mixture misses, in the scene's axes.
std::vector<Matrix> residuals_of(const Channel& channel, const ChannelData& data);

/// Ridge regression of the residuals of `demonstrations` on their scenes' features.
class Correction {
 public:
  Correction(const ChannelData& data, const std::vector<Matrix>& residuals, const Indices& demonstrations);

  /// As Channel::correction.
  Matrix map(double strength) const;
  /// The spline for one scene, at the data's phases.
  Matrix at(const Scene& scene, double strength) const;

 private:
  Matrix weights(const Matrix& features, double strength) const;

  const ChannelData& data_;
  Matrix knots_, features_;
  Vector centre_;
};

}  // namespace gausskit
