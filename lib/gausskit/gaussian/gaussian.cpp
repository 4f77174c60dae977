#include "gausskit/gaussian/gaussian.hpp"

#include <Eigen/LU>

#include <algorithm>
#include <cmath>
#include <limits>

#include "gausskit/base/error.hpp"
#include "gausskit/base/parallel.hpp"
#include "gausskit/base/random.hpp"
#include "gausskit/base/text.hpp"
#include "gausskit/gaussian/cholesky.hpp"
#include "gausskit/gaussian/covariance_root.hpp"

namespace gausskit {

void validate(const Gaussian& gaussian, const Names& names) {
  const Matrix& covariance = gaussian.covariance;
  const Matrix root = covariance_root(covariance).root;
  const Matrix unexplained = covariance - multiply(root, root.transpose());
  for (Index i = 0; i < gaussian.size(); ++i) {
    if (covariance(i, i) < 0) throw Error("the variance of {} is negative", quote(names[i]));
    for (Index j = 0; j <= i; ++j) {
      const double tolerance = 1e-7 * std::sqrt(covariance(i, i) * covariance(j, j));
      if (std::abs(covariance(i, j) - covariance(j, i)) > tolerance) {
        throw Error("the covariance is not symmetric: it has {} and {} for {} with {}", covariance(j, i),
                    covariance(i, j), quote(names[j]), quote(names[i]));
      }
      if (std::abs(unexplained(i, j)) > tolerance) {
        throw Error("the covariance is not positive semi-definite: {} is more correlated than is possible",
                    quote(names[i]));
      }
    }
  }
}

Vector log_density(const Gaussian& gaussian, const Matrix& points) {
  const CovarianceRoot factor = covariance_root(gaussian.covariance);
  const Matrix deviations = points.transpose().colwise() - gaussian.mean;
  const Matrix white = factor.whiten(deviations);
  // The volume within the support is det(Rᵀ R). With R P⁻¹ = B for the pivot rows P, that is
  // det(P)² det(Bᵀ B), and Bᵀ B is well conditioned whatever P is.
  const Matrix pivot_rows = factor.root(factor.pivots, Eigen::all);
  const Matrix basis = solve_upper(pivot_rows, factor.root.transpose());
  Matrix volume = multiply(basis, basis.transpose());
  factorize(volume);
  const double constant =
      static_cast<double>(factor.rank()) * kLogTwoPi + log_determinant(pivot_rows) + log_determinant(volume);
  Vector density = -0.5 * (white.colwise().squaredNorm().array() + constant).transpose();
  if (factor.rank() == gaussian.size()) return density;
  const Matrix off_support = (deviations - multiply(factor.root, white)).cwiseAbs();
  const Vector tolerance =
      1e-6 * gaussian.covariance.diagonal().cwiseSqrt() + 1e-12 * gaussian.mean.cwiseAbs();
  for (Index i = 0; i < density.size(); ++i) {
    if ((off_support.col(i).array() > tolerance.array()).any()) {
      density(i) = -std::numeric_limits<double>::infinity();
    }
  }
  return density;
}

Gaussian marginal(const Gaussian& gaussian, const Indices& kept) {
  return {gaussian.mean(kept), gaussian.covariance(kept, kept)};
}

Conditional conditional(const Gaussian& joint, const Indices& given) {
  Indices others = first_indices(joint.size());
  std::erase_if(others, [&](Index i) { return std::ranges::find(given, i) != given.end(); });
  const CovarianceRoot factor = covariance_root(joint.covariance(given, given));
  const Matrix white = factor.whiten(joint.covariance(given, others));
  Conditional result{marginal(joint, others), Matrix::Zero(std::ssize(others), std::ssize(given))};
  result.gain(Eigen::all, factor.pivots) =
      solve_upper(factor.root(factor.pivots, Eigen::all), white).transpose();
  Matrix& covariance = result.rest.covariance;
  const Vector before = covariance.diagonal();
  add_gram(covariance, white.transpose(), -1);
  // Rebuilding from the root turns the rounding errors of the subtraction into exact zeros.
  const Matrix root = covariance_root(covariance, before).root;
  if (root.cols() < root.rows()) covariance = multiply(root, root.transpose());
  covariance = Matrix(covariance.selfadjointView<Eigen::Lower>());
  return result;
}

Gaussian condition(const Gaussian& joint, const Indices& given, const Vector& values) {
  if (!std::isfinite(log_density(marginal(joint, given), values.transpose())(0))) {
    throw Error("the given values are impossible: the covariance is singular and rules them out");
  }
  Conditional result = conditional(joint, given);
  result.rest.mean += result.gain * (values - joint.mean(given));
  return result.rest;
}

Conditional conditional_on_first(const Gaussian& joint) {
  const Index n = joint.size() - 1;
  Conditional result{{joint.mean.tail(n), joint.covariance.bottomRightCorner(n, n)},
                     joint.covariance.col(0).tail(n) / joint.covariance(0, 0)};
  result.rest.covariance.noalias() -= result.gain.col(0) * joint.covariance.row(0).tail(n);
  return result;
}

Gaussian product(const Gaussian& first, const Gaussian& second) {
  // The distribution of x₁ given that x₁ - x₂ = 0, which needs neither precision.
  const Index n = first.size();
  Gaussian joint{Vector(2 * n), first.covariance.replicate(2, 2)};
  joint.mean << first.mean - second.mean, first.mean;
  joint.covariance.topLeftCorner(n, n) += second.covariance;
  return condition(joint, first_indices(n), Vector::Zero(n));
}

Gaussian3 product(const Gaussian3& first, const Gaussian3& second) {
  // The cofactor inverse is good to 1e-10 while the determinant is this far from cancelling.
  const Eigen::Matrix3d sum = first.covariance + second.covariance;
  if (sum.determinant() > 1e-6 * sum.diagonal().prod()) {
    const Eigen::Matrix3d gain = first.covariance * sum.inverse();
    const Eigen::Matrix3d covariance = gain * second.covariance;
    return {first.mean + gain * (second.mean - first.mean), 0.5 * (covariance + covariance.transpose())};
  }
  const Gaussian general =
      product(Gaussian{first.mean, first.covariance}, Gaussian{second.mean, second.covariance});
  return {general.mean, general.covariance};
}

Matrix draw(const Vector& mean, const Matrix& root, Index count, std::uint64_t seed, Index first) {
  Matrix draws = mean.replicate(1, count);
  parallel_blocks(count, kDrawsPerStream, [&](Index begin, Index size) {
    const Matrix normals = Random(seed, (first + begin) / kDrawsPerStream).normals(root.cols(), size);
    add_product(draws.middleCols(begin, size), root, normals.transpose());
  });
  return draws;
}

}  // namespace gausskit
