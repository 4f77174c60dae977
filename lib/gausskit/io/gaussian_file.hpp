#pragma once

#include "gausskit/gaussian/gaussian.hpp"

namespace gausskit {

struct NamedGaussian {
  Names names;
  Gaussian gaussian;
};

/// {"names": [...], "mean": [...], "covariance": [[...], ...]}; the names default to x1, x2, ...
NamedGaussian read_gaussian(const std::string& path);

}  // namespace gausskit
