#include <algorithm>

#include "gausskit/base/error.hpp"
#include "gausskit/base/memory.hpp"
#include "gausskit/base/parallel.hpp"
#include "gausskit/base/random.hpp"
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
      : inputs_(data.inputs), kernel_(hyperparameters.kernel), solution_(std::move(solution)) {
    if (!with_variance) return;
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
                       kernel_diagonal(kernel_, batch.inputs)};
      solve_rows(fit_->factor(), white);
      for (Index j = 0; j < white.cols(); ++j) result.variance -= white.col(j).cwiseAbs2();
      result.variance += mean_uncertainty(batch, white).rowwise().squaredNorm();
      return result;
    });
  }

  Gaussian joint(const Points& points) const override {
    const Index m = points.size();
    require_joint_memory(m);
    Matrix white;
    Gaussian result{weighted_kernel_sum(kernel_, points, inputs_, solution_, &white), Matrix::Zero(m, m)};
    parallel_blocks(m, kBatch, [&](Index first, Index count) {
      solve_rows(fit_->factor(), white.middleRows(first, count));
    });
    kernel_lower(kernel_, points.inputs, result.covariance);
    add_gram(result.covariance, white, -1);
    add_gram(result.covariance, mean_uncertainty(points, white));
    result.covariance.diagonal() = result.covariance.diagonal().cwiseMax(0);
    result.covariance.triangularView<Eigen::StrictlyUpper>() = result.covariance.transpose();
    return result;
  }

  Matrix sample(const Points& points, Index count, std::uint64_t seed) const override {
    const Gaussian posterior = joint(points);
    // The covariance is a difference, so its rounding errors are those of the prior's.
    const Vector scale = kernel_diagonal(kernel_, points.inputs).cwiseMax(posterior.covariance.diagonal());
    return draw(posterior.mean, covariance_root(posterior.covariance, scale).root, count, seed);
  }

 private:
  /// `white` has a row L⁻¹ k(x) per point.
  Matrix mean_uncertainty(const Points& points, const Matrix& white) const {
    Matrix unexplained = points.basis;
    for (Index j = 0; j < unexplained.cols(); ++j)
      unexplained.col(j).noalias() -= white * fit_->white_basis().col(j);
    return fit_->mean_estimate().uncertainty_root(unexplained);
  }

  const Matrix& inputs_;
  Kernel kernel_;
  Solution solution_;
  std::optional<ExactLikelihood> fit_;
};

class ExactMethod : public Method {
 public:
  std::string name() const override { return "exact"; }

  void check(Index rows) const override {
    const auto n = static_cast<double>(rows);
    require_memory(1.5 * 8 * n * n, fmt::format("--method exact on {} rows", rows),
                   "fit a subsample of the rows");
  }

  Indices stages(Index rows) const override {
    Indices sizes = {rows};
    while (sizes.front() > 450) sizes.insert(sizes.begin(), sizes.front() * 2 / 5);
    return sizes;
  }

  std::unique_ptr<Likelihood> likelihood(const Observations& data, Index rows,
                                         std::uint64_t seed) const override {
    if (rows >= data.size()) return std::make_unique<ExactLikelihood>(data);
    Indices chosen = Random(seed).permutation(data.size());
    chosen.resize(rows);
    return std::make_unique<ExactLikelihood>(data.subset(chosen));
  }

  std::unique_ptr<Posterior> posterior(const Observations& data, const Hyperparameters& hyperparameters,
                                       const Solution& solution, bool with_variance) const override {
    if (solution.weights.size() != data.size())
      throw Error("the model is damaged: its weights do not match its rows");
    if (with_variance) check(data.size());
    return std::make_unique<ExactPosterior>(data, hyperparameters, solution, with_variance);
  }
};

}  // namespace

std::shared_ptr<const Method> exact_method() { return std::make_shared<ExactMethod>(); }

}  // namespace gausskit
