#include <algorithm>

#include "gausskit/base/error.hpp"
#include "gausskit/base/memory.hpp"
#include "gausskit/base/parallel.hpp"
#include "gausskit/gaussian/cholesky.hpp"
#include "gausskit/regression/inference/batches.hpp"
#include "gausskit/regression/inference/exact.hpp"
#include "gausskit/regression/inference/method.hpp"
#include "gausskit/regression/kernels/blocks.hpp"

namespace gausskit {
namespace {

class ExactPosterior : public Posterior {
 public:
  ExactPosterior(const Observations& data, const Hyperparameters& hyperparameters, Solution solution,
                 bool with_variance)
      : Posterior(hyperparameters.kernel),
        inputs_(data.inputs),
        noise_(hyperparameters.noise_variances(data)),
        solution_(std::move(solution)) {
    if (!with_variance) return;
    const SerialIf serial(data.size() <= kFewRows);
    fit_.emplace(data);
    // Another CPU rounds differently, so the least jitter that worked in the fit may just fail here.
    Hyperparameters safer = hyperparameters;
    for (int attempt = 0; !fit_->evaluate(safer); ++attempt) {
      if (attempt == 3) throw Error("the model's covariance is singular; fit it again");
      safer.jitter_sd =
          std::max(3 * safer.jitter_sd, 1e-7 * std::sqrt(kernel_diagonal(kernel_, inputs_).maxCoeff()));
    }
  }

  Marginals predict(const Points& points) const override {
    return predict_in_batches(points, fit_.has_value(), [&](const Points& batch) -> Marginals {
      if (!fit_) return {weighted_kernel_sum(kernel_, batch, inputs_, solution_, nullptr), {}};
      Matrix white;
      Marginals result{weighted_kernel_sum(kernel_, batch, inputs_, solution_, &white),
                       prior_variances(kernel_, batch)};
      solve_rows(fit_->factor(), white);
      for (Index j = 0; j < white.cols(); ++j) result.variance -= white.col(j).cwiseAbs2();
      result.variance += mean_uncertainty(batch, white).rowwise().squaredNorm();
      return result;
    });
  }

 private:
  Kriging kriging(const Points& points) const override {
    // Calls visit(first, white) with a row L⁻¹ k(x) for each point of each batch.
    const auto for_each_batch =
        [this, inputs = points.inputs](const std::function<void(Index, const Matrix&)>& visit) {
          parallel_blocks(inputs.rows(), kBatch, [&](Index first, Index count) {
            Matrix white(count, inputs_.rows());
            kernel_block(kernel_, inputs.middleRows(first, count), inputs_, white);
            solve_rows(fit_->factor(), white);
            visit(first, white);
          });
        };
    const auto apply = [this, for_each_batch, size = points.size()](const Matrix& values) {
      Matrix solved = values.transpose();
      parallel_blocks(solved.rows(), kTile, [&](Index first, Index count) {
        solve_rows(fit_->factor(), solved.middleRows(first, count));
      });
      Matrix means = Matrix::Zero(size, values.cols());
      for_each_batch([&](Index first, const Matrix& white) {
        add_product(means.middleRows(first, white.rows()), white, solved);
      });
      return means;
    };
    Matrix unexplained = points.basis;
    for_each_batch([&](Index first, const Matrix& white) {
      add_product(unexplained.middleRows(first, white.rows()), white, fit_->white_basis().transpose(), -1);
    });
    return {inputs_, noise_, apply, fit_->mean_estimate().uncertainty_root(unexplained), true};
  }

  /// `white` has a row L⁻¹ k(x) per point.
  Matrix mean_uncertainty(const Points& points, const Matrix& white) const {
    Matrix unexplained = points.basis;
    for (Index j = 0; j < unexplained.cols(); ++j)
      unexplained.col(j).noalias() -= white * fit_->white_basis().col(j);
    return fit_->mean_estimate().uncertainty_root(unexplained);
  }

  const Matrix& inputs_;
  Vector noise_;
  Solution solution_;
  std::optional<ExactLikelihood> fit_;
};

class ExactMethod : public Method {
 public:
  explicit ExactMethod(std::optional<Index> learning_rows) : learning_rows_(learning_rows) {}

  std::string name() const override { return "exact"; }

  void check(const Observations& data, const Kernel& /*kernel*/) const override {
    const auto n = static_cast<double>(data.size());
    require_memory(1.5 * 8 * n * n, fmt::format("--method exact on {} rows", data.size()),
                   "use --method vecchia, or leave --method out");
  }

  Indices stages(const Observations& data) const override {
    Indices sizes = {std::min(data.size(), learning_rows_.value_or(data.size()))};
    while (sizes.front() > 450) sizes.insert(sizes.begin(), sizes.front() * 2 / 5);
    return sizes;
  }

  std::unique_ptr<Likelihood> likelihood(const Observations& data, Index rows,
                                         std::uint64_t seed) const override {
    return std::make_unique<ExactLikelihood>(rows >= data.size() ? data : random_rows(data, rows, seed));
  }

  std::unique_ptr<Posterior> posterior(const Observations& data, const Hyperparameters& hyperparameters,
                                       const Solution& solution, bool with_variance) const override {
    require_weights(solution, data.size());
    if (with_variance) check(data, hyperparameters.kernel);
    return std::make_unique<ExactPosterior>(data, hyperparameters, solution, with_variance);
  }

 private:
  std::optional<Index> learning_rows_;
};

}  // namespace

std::shared_ptr<const Method> exact_method(std::optional<Index> learning_rows) {
  return std::make_shared<ExactMethod>(learning_rows);
}

}  // namespace gausskit
