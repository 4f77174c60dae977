#pragma once

#include "gausskit/regression/inference/inference.hpp"

namespace gausskit {

struct InducingPoints {
  Indices rows;
  /// The variance of the function given its values there, on average, over the noise variance.
  double unexplained;
};

/// Takes the row that those taken explain worst, again and again, from an even sample of the rows. Stops at
/// `most`, or once the share `enough` of the noise is left; or, if `give_up`, once that is out of reach.
InducingPoints choose_inducing_points(const Observations& data, const Hyperparameters& hyperparameters,
                                      Index most, double enough, bool give_up = false);

}  // namespace gausskit
