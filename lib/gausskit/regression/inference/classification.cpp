// Parallel expectation propagation (van Gerven et al., 2009). A row's cavity is its leave-one-out
// prediction in the regression on the sites, so any method that has those can classify.
#include "gausskit/regression/inference/classification.hpp"

#include <algorithm>

#include "gausskit/base/error.hpp"
#include "gausskit/gaussian/normal.hpp"

namespace gausskit {
namespace {

constexpr Index kMostSweeps = 60;
/// Of a label that the others all but settle.
constexpr double kLeastSitePrecision = 1e-6;
/// Each sweep costs what a whole regression's evaluation does, so learning takes fewer rows.
constexpr Index kMostExactLearningRows = 800;
constexpr Index kMostLearningLabels = 12'000;

constexpr Index kManyLabels = 3000;

class PropagationLikelihood : public Likelihood {
 public:
  PropagationLikelihood(const Method& method, const Observations& data)
      : signs_(data.targets / kClassTarget),
        precisions_(Vector::Constant(data.size(), 0.25)),
        shifts_(precisions_ * data.targets.array()),
        regression_(method.likelihood(with_sites(data, sites()), data.size(), 0)) {}

  bool adapt(const Hyperparameters& hyperparameters) override { return regression_->adapt(hyperparameters); }

  /// The evidence is stationary in the sites, so it needs them only roughly.
  std::optional<double> evaluate(const Hyperparameters& hyperparameters) override {
    hyperparameters_ = hyperparameters;
    return propagate(0.01);
  }

  /// At the fixed point, the sites' own movement changes nothing.
  Slope slope() override { return regression_->slope(); }

  Solution solution() override {
    if (signs_.size() <= kManyLabels && !propagate(1e-4))
      throw Error("the classifier's covariance is singular for this kernel");
    Solution solution = regression_->solution();
    solution.log_likelihood = log_likelihood_;
    solution.sites = sites();
    return solution;
  }

  Marginals leave_one_out() override { return held_out_; }

  void replace_targets(const Vector& targets, const Vector& /*noise_shape*/) override {
    signs_ = targets / kClassTarget;
  }

 private:
  std::optional<double> propagate(double tolerance) {
    // On many rows, what counts is the change in each.
    if (signs_.size() > kManyLabels) tolerance = 1e-4 * static_cast<double>(signs_.size());

    double damping = 0.85;
    double last_change = HUGE_VAL;
    for (Index sweep = 1;; ++sweep) {
      const Matrix now = sites();
      regression_->replace_targets(now.col(0), now.col(1));
      const auto gaussian = regression_->evaluate(hyperparameters_);
      if (!gaussian) return std::nullopt;
      const Marginals others = regression_->leave_one_out();
      // Of f + noise, whose sign is the class.
      held_out_ = {others.mean, (others.variance - now.col(1)).array().max(0) + 1};
      Eigen::ArrayXd precisions(signs_.size());
      Eigen::ArrayXd shifts(signs_.size());
      double log_likelihood = *gaussian;
      double change = 0;
      for (Index i = 0; i < signs_.size(); ++i) {
        const double mean = others.mean(i);
        const double variance = held_out_.variance(i) - 1;
        const double sd = std::sqrt(held_out_.variance(i));
        const double z = signs_(i) * mean / sd;
        // Rasmussen and Williams, equations 3.58, 3.59 and 3.65.
        const double ratio = normal_hazard(-z);
        const double curvature = ratio * (z + ratio) / held_out_.variance(i);
        precisions(i) = std::max(curvature / (1 - curvature * variance), kLeastSitePrecision);
        shifts(i) = precisions(i) * (mean + signs_(i) * sd / (z + ratio));
        log_likelihood += log_normal_cdf(z) + 0.5 * (std::pow(now(i, 0) - mean, 2) / others.variance(i) +
                                                     std::log(others.variance(i)) + kLogTwoPi);
        const double pull = shifts(i) - shifts_(i) - mean * (precisions(i) - precisions_(i));
        change += variance * pull * pull + std::pow(variance * (precisions(i) - precisions_(i)), 2);
      }
      // `change` is about the nats by which the sites still move their rows.
      if (!std::isfinite(change + log_likelihood)) return std::nullopt;
      if (change < tolerance || sweep == kMostSweeps) return log_likelihood_ = log_likelihood;
      if (change > std::exchange(last_change, change)) damping = std::max(0.7 * damping, 0.2);
      precisions_ += damping * (precisions - precisions_);
      shifts_ += damping * (shifts - shifts_);
    }
  }

  Matrix sites() const {
    return (Matrix(signs_.size(), 2) << shifts_ / precisions_, 1 / precisions_).finished();
  }

  Eigen::ArrayXd signs_, precisions_, shifts_;
  std::unique_ptr<Likelihood> regression_;
  Hyperparameters hyperparameters_;
  Marginals held_out_;
  double log_likelihood_ = 0;
};

class ClassifyingMethod : public Method {
 public:
  explicit ClassifyingMethod(std::shared_ptr<const Method> regression) : regression_(std::move(regression)) {}

  std::string name() const override { return regression_->name(); }
  std::optional<Index> size() const override { return regression_->size(); }
  std::string likelihood_kind(const Kernel& /*kernel*/) const override { return "approximation"; }

  void check(const Observations& data, const Kernel& kernel) const override {
    if (name() == "vecchia")
      throw UsageError(
          "--method vecchia cannot classify, since a few neighbours' labels say too little of a probability; "
          "use --method sparse");
    regression_->check(data, kernel);
  }

  Indices stages(const Observations& data) const override {
    return name() == "exact"
               ? stages_up_to(data.size(), {300, kMostExactLearningRows})
               : stages_up_to(data.size(), {300, kMostExactLearningRows, 4000, kMostLearningLabels});
  }

  std::unique_ptr<Likelihood> likelihood(const Observations& data, Index rows,
                                         std::uint64_t seed) const override {
    if (rows >= data.size()) return std::make_unique<PropagationLikelihood>(*regression_, data);
    const bool few = rows <= kMostExactLearningRows && name() == "sparse";
    return std::make_unique<PropagationLikelihood>(few ? *exact_method() : *regression_,
                                                   random_rows(data, rows, seed));
  }

  std::unique_ptr<Posterior> posterior(const Observations& data, const Hyperparameters& hyperparameters,
                                       const Solution& solution, bool with_variance) const override {
    return regression_->posterior(data, hyperparameters, solution, with_variance);
  }

 private:
  std::shared_ptr<const Method> regression_;
};

}  // namespace

std::shared_ptr<const Method> classifying(std::shared_ptr<const Method> regression) {
  return std::make_shared<ClassifyingMethod>(std::move(regression));
}

Observations with_sites(Observations data, const Matrix& sites) {
  data.targets = sites.col(0);
  data.noise_shape = sites.col(1);
  return data;
}

}  // namespace gausskit
