#pragma once

#include "gausskit/regression/learning/parameter_space.hpp"

namespace gausskit {

/// Starts that differ in their lengths and noise, in families that share their periods or, without
/// periods, their lengths. The best of each family is worth comparing; the user's starts are kept.
std::vector<std::vector<Vector>> start_families(const ParameterSpace& space, const Observations& data,
                                                const DataScales& scales);

/// For a sum of terms: starts in which the last term, at each length, takes over what `best` calls noise.
std::vector<Vector> detail_starts(const ParameterSpace& space, const Vector& best, const Observations& data,
                                  const DataScales& scales);

/// For a sum whose other terms have starts: the last at each length, and as large as the noise or the
/// targets. `noise_sd` is the hyperparameter, and `row_noise_sd` what it comes to in a row.
std::vector<Vector> new_term_starts(const ParameterSpace& space, double noise_sd, double row_noise_sd,
                                    const Observations& data, const DataScales& scales);

/// A start drawn at random round the typical values, with the periods of `best`.
Vector random_start(const ParameterSpace& space, const Vector& best, std::uint64_t seed, Index restart);

}  // namespace gausskit
