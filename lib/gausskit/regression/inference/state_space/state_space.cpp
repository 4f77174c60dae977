// Inference in linear time for one input, by a Kalman smoother.
#include <algorithm>

#include "gausskit/base/error.hpp"
#include "gausskit/base/memory.hpp"
#include "gausskit/base/parallel.hpp"
#include "gausskit/base/statistics.hpp"
#include "gausskit/gaussian/cholesky.hpp"
#include "gausskit/regression/inference/mean_estimate.hpp"
#include "gausskit/regression/inference/method.hpp"
#include "gausskit/regression/inference/state_space/modes.hpp"

namespace gausskit {
namespace {

/// The one input that varies.
Index time_column(const Observations& data) {
  Index column = 0;
  ColumnScales(data.inputs).sd.maxCoeff(&column);
  return column;
}

Indices time_order(const Observations& data) { return sorting_order(data.inputs.col(time_column(data))); }

std::vector<Mode> modes_that_fit(const Kernel& kernel, const Observations& data) {
  std::vector<Mode> modes = kernel_modes(kernel);
  if (modes.empty())
    throw Error(
        "--method state-space needs too many harmonics for this kernel; give periodic terms a length of 0.15 "
        "or more, or use --method vecchia");
  double size = 0;
  for (const Mode& mode : modes) size += static_cast<double>(mode.size());
  require_memory(
      16 * size * (size + 2 + static_cast<double>(data.basis.cols())) * static_cast<double>(data.size()),
      "--method state-space with this kernel", "use --method vecchia");
  return modes;
}

class StateSpaceLikelihood : public Likelihood {
 public:
  explicit StateSpaceLikelihood(const Observations& data)
      : order_(time_order(data)),
        data_(data.subset(order_)),
        times_(data_.inputs.col(time_column(data))),
        values_(data_.basis_and_targets()) {}

  std::optional<double> evaluate(const Hyperparameters& hyperparameters) override {
    hyperparameters_ = hyperparameters;
    const std::vector<Mode> modes = kernel_modes(hyperparameters.kernel);
    if (modes.empty()) return std::nullopt;
    auto innovations = KalmanSmoother(modes).filter(times_, hyperparameters.noise_variances(data_), values_);
    if (innovations.variances.minCoeff() < 1e-14 * innovations.variances(0)) return std::nullopt;
    fit_ = InnovationFit(innovations.values, std::move(innovations.variances));
    return fit_.log_likelihood;
  }

  Slope slope() override {
    // The likelihood is a product of Gaussians, so its slope follows from how each one's residual and
    // variance move. Central differences give those for any modes, at the cost of a sensitivity filter.
    constexpr double step = 1e-6;
    const Index size = hyperparameters_.kernel.parameter_count() + 1;
    const Index n = data_.size();
    const Matrix residuals = fit_.mean.residual_of(values_);
    Matrix moves = Matrix::Zero(2 * n, size);
    parallel_for(size, [&](Index p) {
      if (p + 1 < size && hyperparameters_.kernel.parameters()[p].kind == Setting::Kind::Fixed) return;
      for (const double side : {step, -step}) {
        const Hyperparameters moved = hyperparameters_.shifted(side * Vector::Unit(size, p));
        const std::vector<Mode> modes = kernel_modes(moved.kernel);
        const auto innovations = KalmanSmoother(modes.empty() ? kernel_modes(hyperparameters_.kernel) : modes)
                                     .filter(times_, moved.noise_variances(data_), residuals);
        moves.col(p).head(n) +=
            innovations.values.col(0).cwiseQuotient(fit_.variances.cwiseSqrt()) / (2 * side);
        moves.col(p).tail(n) +=
            innovations.variances.cwiseQuotient(fit_.variances) * (std::sqrt(0.5) / (2 * side));
      }
    });
    const Eigen::ArrayXd z = fit_.residuals.cwiseQuotient(fit_.variances.cwiseSqrt());
    Vector pulls(2 * n);
    pulls << -z, std::sqrt(0.5) * (z.square() - 1);
    return {moves.transpose() * pulls, multiply(moves.transpose(), moves)};
  }

  /// Its weights are the precision of β.
  Solution solution() override {
    return {fit_.log_likelihood.value(), fit_.mean.coefficients(), fit_.precision.reshaped()};
  }

  Marginals leave_one_out() override {
    const auto solved = KalmanSmoother(modes_that_fit(hyperparameters_.kernel, data_))
                            .smooth(times_, hyperparameters_.noise_variances(data_), values_);
    return unsorted(fit_.mean.leave_one_out(data_.targets, solved.diagonal, solved.values));
  }

  Marginals held_out_cheaply() override { return unsorted({data_.targets - fit_.residuals, fit_.variances}); }

  void replace_targets(const Vector& targets, const Vector& noise_shape) override {
    values_.rightCols(1) = data_.targets = targets(order_);
    data_.noise_shape = noise_shape(order_);
  }

 private:
  Marginals unsorted(const Marginals& sorted) const {
    Marginals result = sorted;
    result.mean(order_) = sorted.mean;
    result.variance(order_) = sorted.variance;
    return result;
  }

  Indices order_;
  Observations data_;
  Vector times_;
  Matrix values_;
  Hyperparameters hyperparameters_;
  InnovationFit fit_;
};

class StateSpacePosterior : public Posterior {
 public:
  StateSpacePosterior(const Observations& data, const Hyperparameters& hyperparameters,
                      const Solution& solution, bool with_variance)
      : Posterior(hyperparameters.kernel),
        column_(time_column(data)),
        modes_(modes_that_fit(kernel_, data)),
        smoother_(modes_),
        coefficients_(solution.coefficients),
        mean_(MeanEstimate::from_solution(solution)),
        with_variance_(with_variance) {
    const Observations sorted = data.subset(time_order(data));
    times_ = sorted.inputs.col(column_);
    noise_ = hyperparameters.noise_variances(sorted);
    smoother_.smooth(times_, noise_, sorted.basis_and_targets());
  }

  Marginals predict(const Points& points) const override {
    const Matrix kriged = smoother_.at(points.inputs.col(column_), points.along.has_value());
    Marginals result = mean_.complete(points.along.value_or(column_) == column_ ? kriged : Matrix(0 * kriged),
                                      points.basis, coefficients_);
    if (!with_variance_) result.variance.resize(0);
    return result;
  }

 private:
  Kriging kriging(const Points& points) const override {
    const auto apply = [this, times = Vector(points.inputs.col(column_))](const Matrix& values) {
      Matrix means(times.size(), values.cols());
      parallel_blocks(values.cols(), 8, [&](Index first, Index count) {
        KalmanSmoother smoother(modes_);
        smoother.smooth(times_, noise_, values.middleCols(first, count));
        means.middleCols(first, count) = smoother.at(times).leftCols(count);
      });
      return means;
    };
    return {times_, noise_, apply,
            mean_.uncertainty_root(points.basis -
                                   smoother_.at(points.inputs.col(column_)).leftCols(points.basis.cols())),
            true};
  }

  Index column_;
  std::vector<Mode> modes_;
  KalmanSmoother smoother_;
  Vector times_, noise_, coefficients_;
  MeanEstimate mean_;
  bool with_variance_;
};

class StateSpaceMethod : public Method {
 public:
  std::string name() const override { return "state-space"; }
  std::string likelihood_kind(const Kernel& kernel) const override {
    return has_exact_modes(kernel) ? "exact" : "approximation";
  }

  void check(const Observations& data, const Kernel& kernel) const override {
    const Index column = time_column(data);
    const bool only_one = (ColumnScales(data.inputs).sd.array() > 0).count() <= 1;
    for_each_term(kernel.root(), [&](const KernelNode& term) {
      if (std::ranges::count(term.columns, column) == std::ssize(term.columns) && only_one) return;
      throw Error("--method state-space takes one input, not {}; choose it with -x, or use --method vecchia",
                  data.inputs.cols());
    });
    modes_that_fit(kernel, data);
  }

  Indices stages(const Observations& data) const override {
    return stages_up_to(data.size(), {2000, 15'000, 100'000});
  }

  std::unique_ptr<Likelihood> likelihood(const Observations& data, Index rows,
                                         std::uint64_t /*seed*/) const override {
    if (rows >= data.size()) return std::make_unique<StateSpaceLikelihood>(data);
    // Unbroken runs show the short lengths, and rows spread between them the long ones.
    constexpr Index runs = 8;
    const Index n = data.size();
    const Indices order = time_order(data);
    Indices chosen;
    for (Index i = 0; i < n; ++i) {
      if (i % (n / runs) < rows / (2 * runs) || i % (2 * n / rows) == 0) chosen.push_back(order[i]);
    }
    return std::make_unique<StateSpaceLikelihood>(data.subset(chosen));
  }

  std::unique_ptr<Posterior> posterior(const Observations& data, const Hyperparameters& hyperparameters,
                                       const Solution& solution, bool with_variance) const override {
    return std::make_unique<StateSpacePosterior>(data, hyperparameters, solution, with_variance);
  }
};

}  // namespace

std::shared_ptr<const Method> state_space_method() { return std::make_shared<StateSpaceMethod>(); }

}  // namespace gausskit
