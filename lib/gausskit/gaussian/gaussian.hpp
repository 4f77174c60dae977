#pragma once

#include <cstdint>

#include "gausskit/base/types.hpp"

namespace gausskit {

constexpr double kLogTwoPi = 1.8378770664093454836;

/// A multivariate normal distribution. The covariance is symmetric and positive semi-definite;
/// everything here accepts a singular one.
template <int N>
struct BasicGaussian {
  Eigen::Matrix<double, N, 1> mean;
  Eigen::Matrix<double, N, N> covariance;

  Index size() const { return mean.size(); }
};
using Gaussian = BasicGaussian<Eigen::Dynamic>;
/// For inner loops: it lives on the stack.
using Gaussian3 = BasicGaussian<3>;

/// Throws unless the covariance is symmetric and positive semi-definite, to rounding.
void validate(const Gaussian& gaussian, const Names& names);

/// For each row of `points`. A singular Gaussian has a density within its support, and -infinity off it.
Vector log_density(const Gaussian& gaussian, const Matrix& points);

Gaussian marginal(const Gaussian& gaussian, const Indices& kept);

/// How the other variables, in their order, depend on those given:
/// their mean is rest.mean + gain (values - the mean of the given ones).
struct Conditional {
  Gaussian rest;
  Matrix gain;
};
Conditional conditional(const Gaussian& joint, const Indices& given);

/// The distribution of the other variables once those in `given` are known.
/// Throws if a singular joint rules the values out.
Gaussian condition(const Gaussian& joint, const Indices& given, const Vector& values);

/// conditional(joint, {0}) for a first variable that is not certain; quick enough for inner loops.
Conditional conditional_on_first(const Gaussian& joint);

/// The distribution of A x + b: A μ + b and A Σ Aᵀ.
template <int N, class Linear, class Offset>
BasicGaussian<N> affine_map(const BasicGaussian<N>& gaussian, const Linear& a, const Offset& b) {
  return {a * gaussian.mean + b, a * gaussian.covariance * a.transpose()};
}

/// The normalised product of two densities: precisions add.
Gaussian product(const Gaussian& first, const Gaussian& second);
Gaussian3 product(const Gaussian3& first, const Gaussian3& second);

/// mean + root z for standard normal z: draws `first` to `first + count - 1` of an endless seeded sequence,
/// one per column. `first` is a multiple of kDrawsPerStream.
constexpr Index kDrawsPerStream = 256;
Matrix draw(const Vector& mean, const Matrix& root, Index count, std::uint64_t seed, Index first = 0);

}  // namespace gausskit
