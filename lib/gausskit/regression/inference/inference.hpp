#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>

#include "gausskit/base/error.hpp"
#include "gausskit/gaussian/gaussian.hpp"
#include "gausskit/regression/kernels/kernel.hpp"

/// What every inference method computes, for
///     y = basis β + f(x) + noise,   f ~ GP(0, kernel),   β flat.
namespace gausskit {

/// Places at which the function is observed or wanted.
struct Points {
  Matrix inputs;
  Matrix basis;
  /// If set, what is wanted is the slope along this input, and `basis` holds the slopes of the basis.
  std::optional<Index> along;

  Index size() const { return inputs.rows(); }
  Points subset(const Indices& rows) const {
    return {inputs(rows, Eigen::all), basis(rows, Eigen::all), along};
  }
};

struct Observations : Points {
  /// Less the known part of the mean.
  Vector targets;
  /// The noise variance of each row, in units of noise_sd².
  Vector noise_shape;

  Matrix basis_and_targets() const { return (Matrix(size(), basis.cols() + 1) << basis, targets).finished(); }
  Observations subset(const Indices& rows) const {
    return {Points::subset(rows), targets(rows), noise_shape(rows)};
  }
};

struct Hyperparameters {
  Kernel kernel;
  double noise_sd = 0;
  /// Added to the noise of the training rows only, where rounding demands it.
  double jitter_sd = 0;

  /// Moved by `shift`, in the variables that a Slope refers to.
  Hyperparameters shifted(const Vector& shift) const;
  /// Of the noise variances, by log noise_sd.
  Vector noise_derivatives(const Observations& data) const {
    return 2 * noise_sd * noise_sd * data.noise_shape;
  }
  Vector noise_variances(const Observations& data) const {
    return noise_sd * noise_sd * data.noise_shape.array() + jitter_sd * jitter_sd;
  }
};

/// The gradient of a log likelihood, and a positive semi-definite estimate of minus its Hessian.
struct Slope {
  Vector gradient;
  Matrix information;
};

/// What a model keeps of the inference.
struct Solution {
  double log_likelihood = 0;
  /// β.
  Vector coefficients;
  /// Whatever lets the method predict a mean without factorising again.
  Vector weights;
  /// Of a classifier: for each row, the mean and variance of the observation that stands in for its label.
  Matrix sites;
};

/// Independent Gaussians, one per point. The variances are empty where only means were asked for.
struct Marginals {
  Vector mean;
  Vector variance;
};

/// The likelihood of one set of observations. Each other call refers to the last evaluate().
class Likelihood {
 public:
  virtual ~Likelihood() = default;
  /// Chooses neighbours or inducing points to suit the hyperparameters. True if that changed the likelihood
  /// much.
  virtual bool adapt(const Hyperparameters& /*hyperparameters*/) { return false; }
  /// The log marginal likelihood at the best β; nothing if the covariance is numerically singular.
  virtual std::optional<double> evaluate(const Hyperparameters& hyperparameters) = 0;
  /// By the kernel's parameters, as TermCall defines their derivatives, and then by log noise_sd.
  virtual Slope slope() = 0;
  virtual Solution solution() = 0;
  /// The factor on all variances that makes predictions as sure as they are right, for a method that
  /// predicts from more than its likelihood sees.
  virtual double variance_correction() { return 1; }
  /// Each row's target, noise included, given all other rows.
  virtual Marginals leave_one_out() = 0;
  /// The same or, where that is costly, given only some of them.
  virtual Marginals held_out_cheaply() { return leave_one_out(); }
  /// For the next evaluate(), in the order of the observations that it was made from.
  virtual void replace_targets(const Vector& targets, const Vector& noise_shape) = 0;
};

/// How a method predicts f at some points: by a linear map of noisy values of f at its anchors.
struct Kriging {
  Matrix anchors;
  Vector noise;
  /// From one row per anchor to one row per point.
  std::function<Matrix(const Matrix&)> apply;
  /// The root of the covariance that β, and whatever else is unknown at the anchors, add.
  Matrix root;
  /// Whether the map is the best one from all of the anchors.
  bool optimal;
};

/// basis β + f given the observations. Safe to share between threads.
class Posterior {
 public:
  explicit Posterior(Kernel kernel) : kernel_(std::move(kernel)) {}
  virtual ~Posterior() = default;
  /// A point's result does not depend on the other points.
  virtual Marginals predict(const Points& points) const = 0;
  /// The same for several things that are wanted at the same inputs. Only the first may be other than a
  /// slope.
  virtual std::vector<Marginals> predict_each(std::span<const Points> wanted) const;
  Gaussian joint(const Points& points) const;
  /// Joint draws, one per column.
  Matrix sample(const Points& points, Index count, std::uint64_t seed) const;

 protected:
  virtual Kriging kriging(const Points& points) const = 0;

  Kernel kernel_;
};

}  // namespace gausskit
