#pragma once

#include "gausskit/imitation/channel_fit.hpp"
#include "gausskit/imitation/skill.hpp"

namespace gausskit {

/// What is left empty is chosen by leaving demonstrations out.
struct TrainOptions {
  /// The textbook model, of positions only. It needs `components`.
  bool classic = false;
  std::optional<Index> components, iterations;
  std::optional<double> regularization;
  std::optional<bool> align;
  /// Unless empty: for each channel, with nothing left to choose.
  std::vector<ChannelSettings> settings;
};

struct Training {
  Skill skill;
  /// Of the first channel.
  EmResult em;
  /// Per channel; empty for the textbook model.
  std::vector<ChannelSettings> settings;
};

/// Every demonstration has the same frames, in the same order.
Training train(const DemonstrationSet& set, const TrainOptions& options);

/// Means over the demonstrations, each predicted by a skill trained on all the others.
struct HeldOutScores {
  /// Distances at equal phase, in the first group that is not an orientation.
  std::optional<double> rmse, start_error, end_error;
  /// In radians.
  std::optional<double> angle_rmse;
  /// The share of coordinates within 1.96 sd.
  double coverage = 0;
};
/// Of more than a dozen, one hardly moves the settings, so those of `whole` are kept.
HeldOutScores leave_one_out(const DemonstrationSet& set, TrainOptions options, const Training& whole,
                            const Monitor& monitor = {});

}  // namespace gausskit
