#pragma once

#include "gausskit/imitation/channel_fit.hpp"

/// Settings and uncertainty from leaving demonstrations out.
namespace gausskit {

/// Fills in what `given` leaves open: the number of components if it is 0, the alignment if
/// `choose_alignment`, and always the shrinkage, steadiness and correction.
/// Under three demonstrations there is nothing to choose by, and the defaults stand.
ChannelSettings choose_settings(const ChannelData& data, ChannelSettings given, bool choose_alignment);

/// As Channel::spread: the covariance of the errors on demonstrations left out.
Matrix calibrate_spread(const ChannelData& data, const ChannelSettings& settings);

}  // namespace gausskit
