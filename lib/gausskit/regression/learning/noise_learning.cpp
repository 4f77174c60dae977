// A held-out residual's variance is taken as proportional to its row's noise variance exp(g), since its
// neighbours are as noisy, and g is a Gaussian process of its own. Fisher scoring turns that into a
// regression on "working" values, which inducing points solve.
#include "gausskit/regression/learning/noise_learning.hpp"

#include <algorithm>
#include <array>
#include <map>

#include "gausskit/base/random.hpp"
#include "gausskit/base/statistics.hpp"
#include "gausskit/gaussian/normal.hpp"
#include "gausskit/regression/learning/default_kernel.hpp"

namespace gausskit {
namespace {

constexpr Index kMostResiduals = 10'000;
/// A residual counts as at most four sds, so that a slip does not pass for a noisy region.
constexpr double kLargestSquare = 16;
constexpr double kGrossSquare = 36;
constexpr Index kMostRowsForDisguise = 6000;

/// Of held-out rows: the squared residuals, and the variances that were foreseen.
struct Errors {
  Eigen::ArrayXd squares, variances;

  Eigen::ArrayXd standard_squares() const { return squares / variances; }
  Eigen::ArrayXd surprises() const { return 0.5 * (variances.log() + standard_squares()); }
};

bool is_clearly_better(const Errors& uneven, const Errors& even) {
  // A gross error that neither explains could as well have fallen where little noise is promised, so it
  // counts against that promise.

  const Eigen::ArrayXd gains =
      (uneven.standard_squares().min(even.standard_squares()) > kGrossSquare)
          .select(-0.5 * even.standard_squares(), even.surprises() - uneven.surprises());
  const double doubt = (gains - gains.mean()).matrix().norm();
  return gains.sum() > std::max(4.0, 2 * doubt) && gains.mean() > 0.01;
}

/// The chance that ranks as uneven between the groups would come from even noise (Kruskal and Wallis).
double chance_of_unevenness(const Vector& ranks, const Vector& groups) {
  std::map<double, std::pair<double, double>> sums;
  for (Index i = 0; i < ranks.size(); ++i) {
    sums[groups(i)].first += ranks(i) - 0.5;
    sums[groups(i)].second += 1;
  }
  if (sums.size() < 2) return 1;
  double statistic = 0;
  for (const auto& [group, sum] : sums) statistic += 12 * sum.first * sum.first / sum.second;
  // Wilson and Hilferty's approximation of χ².
  const auto degrees = static_cast<double>(sums.size() - 1);
  const double variance = 2 / (9 * degrees);
  return normal_cdf((1 - variance - std::cbrt(statistic / degrees)) / std::sqrt(variance));
}

/// A level's own factor takes one inducing point, where the same from the product would take many.
KernelExpression noise_kernel(const Columns& columns) {
  std::vector<KernelExpression> summands = {default_term("matern52", columns)};
  for (const Column& column : columns) {
    if (column.is_category() && summands.size() < 10)
      summands.push_back(
          parse_kernel(fmt::format("category(on=[{}], correlation=0)", column_syntax(column.name))));
  }
  return joined(KernelOperator::Sum, summands);
}

class NoiseLearner {
 public:
  NoiseLearner(const Observations& data, const Indices& eligible, const Columns& columns,
               const Marginals& held_out, const Hyperparameters& fitted)
      : columns_(columns) {
    Indices rows = Random(0).choose(std::ssize(eligible), kMostResiduals);
    for (Index& row : rows) row = eligible[row];
    // Where most targets are exactly one value, such as no rain, the next may not be.
    const double commonest =
        std::max((data.targets(rows).array() == median(data.targets(rows))).cast<double>().mean(),
                 (data.targets(rows).array() == data.targets.minCoeff()).cast<double>().mean());
    least_even_ = commonest > 0.15 ? 0.1 : 0;
    working_ = {{data.inputs(rows, Eigen::all), Matrix::Ones(std::ssize(rows), 1)}};
    predicted_ = held_out.mean(rows);
    squares_ = (data.targets(rows) - predicted_).array().square();
    noise_ = fitted.noise_variances(data)(rows);
    latent_ = (held_out.variance(rows).array() - noise_).max(0);
    logs_ = noise_.log();
    scaled_ = squares_ * noise_ / (latent_ + noise_);
  }

  /// A quick look along each input, and along the prediction.
  bool looks_uneven() const {
    const Vector ranks = fractional_ranks(scaled_ / logs_.exp());
    double least = 1;
    const auto look = [&](const Vector& values) {
      const Eigen::ArrayXd places = fractional_ranks(values);
      for (const double bins : {2, 6})
        least = std::min(least, chance_of_unevenness(ranks, (bins * places).floor()));
    };
    look(predicted_);
    for (Index c = 0; c < std::ssize(columns_); ++c) {
      if (columns_[c].is_category()) {
        least = std::min(least, chance_of_unevenness(ranks, working_.inputs.col(c)));
      } else {
        look(working_.inputs.col(c));
      }
    }
    return least * static_cast<double>(columns_.size() + 1) < 0.02;
  }

  NoiseShape learn() {
    const Index n = squares_.size();
    const auto method = sparse_method(n <= 2000 ? 50 : 100);
    linearise();
    DataScales scales(working_);
    scales.signal = scales.spread = 1;
    const ParameterSpace space({Kernel(noise_kernel(columns_), columns_, &scales.columns), 1}, false, scales);
    const Monitor silent;
    Vector point = space.origin();
    NoiseShape shape{};
    for (Index round = 0; round < 3; ++round) {
      if (round > 0)
        point =
            Learner(working_, columns_, *method, {.noise_sd = 1}, silent, n).climb(space, point).ascent.point;
      regression_ = method->likelihood(working_, n, 0);
      hyperparameters_ = space.at(point);
      shape = score(round == 2 ? 20 : 5);
    }
    return shape;
  }

  /// After learn(): gives the shape an average of 1, and the even share under which each residual is best
  /// predicted from the others. Returns whether that clearly beats one variance.
  bool temper(NoiseShape& shape) {
    regression_->replace_targets(working_.targets, working_.noise_shape);
    regression_->evaluate(hyperparameters_);
    const double average = logs_.exp().mean();
    const Eigen::ArrayXd held_out = regression_->leave_one_out().mean.array().exp() / average;
    const auto noise_with = [&](double even) -> Eigen::ArrayXd {
      const Eigen::ArrayXd mixed = even + (1 - even) * held_out;
      return mixed * (scaled_ / mixed).mean();
    };
    const std::array shares = {1e-4, 1e-3, 0.01, 0.03, 0.1, 0.2, 0.35, 0.5, 0.7};
    shape.even =
        *std::ranges::min_element(shares, {}, [&](double even) { return noise_with(even).log().sum(); });
    shape.even = std::max(shape.even, least_even_);
    shape.level += std::log((1 - shape.even) / average);
    // On few rows a rough term can pass for the noise, so there the shape is tried on the whole variance.
    const auto variances = [&](double even) -> Eigen::ArrayXd {
      return size() <= kMostRowsForDisguise ? (noise_with(even) * (1 + latent_ / noise_)).eval()
                                            : latent_ + noise_with(even);
    };
    return is_clearly_better({squares_, variances(shape.even)}, {squares_, variances(1)});
  }

  Index size() const { return squares_.size(); }

 private:
  /// Fisher's curvature suits the top, but on the way there a large residual would make steps overshoot.
  void linearise(bool cautious = false) {
    const Eigen::ArrayXd squares = (scaled_ / logs_.exp()).min(kLargestSquare);
    const Eigen::ArrayXd caution = squares.max(1).min(cautious ? kLargestSquare : 1);
    working_.targets = logs_ + (squares - 1) / caution;
    working_.noise_shape = 2 / caution;
  }

  NoiseShape score(Index most_steps) {
    NoiseShape shape{};
    for (Index step = 0; step < most_steps; ++step) {
      linearise(true);
      regression_->replace_targets(working_.targets, working_.noise_shape);
      if (!regression_->evaluate(hyperparameters_))
        throw Error("the noise cannot be learned; use --noise constant");
      const Solution solution = regression_->solution();
      const Indices rows = inducing_rows(solution, size());
      shape = {hyperparameters_.kernel, working_.inputs(rows, Eigen::all),
               solution.weights.tail(std::ssize(rows)), solution.coefficients(0)};
      const Eigen::ArrayXd change = shape.logarithm_at(working_.inputs).array() - logs_;
      logs_ += change / std::max(1.0, change.abs().maxCoeff() / 2);
      if (change.abs().maxCoeff() < 0.05) break;
    }
    linearise();
    return shape;
  }

  const Columns& columns_;
  double least_even_;
  Vector predicted_;
  /// The squared residuals, the two parts of their variance, and the noise's share of the squares.
  Eigen::ArrayXd squares_, latent_, noise_, scaled_;
  /// g at each row.
  Eigen::ArrayXd logs_;
  Observations working_;
  Hyperparameters hyperparameters_;
  std::unique_ptr<Likelihood> regression_;
};

}  // namespace

std::optional<NoiseShape> learn_noise_shape(const Observations& data, const Indices& rows,
                                            const Columns& columns, const Marginals& held_out,
                                            const Hyperparameters& fitted, bool needs_evidence) {
  NoiseLearner learner(data, rows, columns, held_out, fitted);
  if (learner.size() < 3 || (needs_evidence && !learner.looks_uneven())) return std::nullopt;
  NoiseShape shape = learner.learn();
  return learner.temper(shape) || !needs_evidence ? std::optional(shape) : std::nullopt;
}

NoiseUse best_use_of_shape(const Vector& targets, const Marginals& even, const Vector& change,
                           const Marginals& weighed) {
  const Errors before{(targets - even.mean).array().square(), even.variance};
  const Errors only_new{before.squares, even.variance + change};
  const Errors after{(targets - weighed.mean).array().square(), weighed.variance};
  // Where large residuals are detail that the kernel misses, giving their rows less weight misses more.
  const double loss = std::log((after.squares / before.variances).sum() / before.standard_squares().sum());
  const bool hurts = loss > 0 && (only_new.surprises() - after.surprises()).mean() < 0.05 + loss;
  if (!hurts && is_clearly_better(after, before)) return NoiseUse::Everywhere;
  return is_clearly_better(only_new, before) ? NoiseUse::NewRows : NoiseUse::Nowhere;
}

}  // namespace gausskit
