// Titsias's collapsed bound, log N(y; H β, Q + Λ) - tr(Λ⁻¹ (K - Q)) / 2, with Q = Aᵀ A and A = L⁻¹ k(Z, X)
// for inducing points Z with k(Z, Z) = L Lᵀ. A is only ever held one block of rows at a time.
#include <algorithm>

#include "gausskit/base/error.hpp"
#include "gausskit/base/memory.hpp"
#include "gausskit/base/parallel.hpp"
#include "gausskit/gaussian/cholesky.hpp"
#include "gausskit/regression/inference/batches.hpp"
#include "gausskit/regression/inference/contraction.hpp"
#include "gausskit/regression/inference/exact.hpp"
#include "gausskit/regression/inference/inducing_points.hpp"
#include "gausskit/regression/inference/method.hpp"

namespace gausskit {
namespace {

/// Each has sums of its own, m × m.
constexpr Index kShares = 8;
/// Stages up to this size use the exact likelihood.
constexpr Index kMostRowsForStarts = 1000;

Matrix solved_rows(const Matrix& factor, Matrix rows) {
  solve_rows(factor, rows);
  return rows;
}

class SparseLikelihood : public Likelihood {
 public:
  SparseLikelihood(Observations data, std::optional<Index> size, Indices inducing = {})
      : data_(std::move(data)), values_(data_.basis_and_targets()), size_(size), rows_(std::move(inducing)) {}

  bool adapt(const Hyperparameters& hyperparameters) override {
    Indices rows =
        choose_inducing_points(data_, hyperparameters, size_.value_or(kMostInducingPoints), size_ ? 0 : 2e-3)
            .rows;
    // Choosing again pays once the lengths have moved, and then as often as the count has to follow.
    if (choices_++ >= 2 && 4 * std::abs(std::ssize(rows) - std::ssize(rows_)) <= std::ssize(rows_))
      return false;
    rows_ = std::move(rows);
    return true;
  }

  std::optional<double> evaluate(const Hyperparameters& hyperparameters) override {
    if (rows_.empty()) adapt(hyperparameters);
    hyperparameters_ = hyperparameters;
    noise_ = hyperparameters.noise_variances(data_);
    const Index m = std::ssize(rows_);
    const Index p = data_.basis.cols();
    inducing_ = data_.inputs(rows_, Eigen::all);
    factor_.setZero(m, m);
    kernel_lower(kernel(), inducing_, factor_);
    factor_.diagonal() = factor_.diagonal().array() * (1 + 1e-12) + 1e-300;
    if (noise_.minCoeff() <= 0 || !factorize(factor_)) return std::nullopt;

    // The Gram matrix of [Aᵀ H y] under Λ⁻¹.
    std::vector<Matrix> grams(kShares, Matrix::Zero(m + p + 1, m + p + 1));
    for_each_block([&](Index first, const Matrix& white, Index share) {
      Matrix scaled(m + p + 1, white.rows());
      scaled << white.transpose(), values_.middleRows(first, white.rows()).transpose();
      add_gram(grams[share],
               scaled * noise_.segment(first, white.rows()).cwiseSqrt().cwiseInverse().asDiagonal());
    });
    for (Index share = 1; share < kShares; ++share) grams[0] += grams[share];
    const Matrix gram = grams[0].selfadjointView<Eigen::Lower>();
    gram_ = gram.topLeftCorner(m, m);
    inner_ = gram_ + Matrix::Identity(m, m);
    if (!factorize(inner_)) return std::nullopt;
    const Matrix white = solve_lower(inner_, gram.topRightCorner(m, p + 1));
    projections_ = solve_upper(inner_, white);
    const Matrix reduced = gram.bottomRightCorner(p + 1, p + 1) - multiply(white.transpose(), white);
    mean_ = MeanEstimate(reduced.topLeftCorner(p, p), reduced.col(p).head(p));
    const double lost = kernel_diagonal(kernel(), data_.inputs).cwiseQuotient(noise_).sum() - gram_.trace();
    bound_ =
        -0.5 * (reduced(p, p) - reduced.col(p).head(p).dot(mean_.coefficients()) + log_determinant(inner_) +
                noise_.array().log().sum() + static_cast<double>(data_.size()) * kLogTwoPi + lost);
    return std::isfinite(bound_) ? std::optional(bound_) : std::nullopt;
  }

  Slope slope() override {
    // With B = I + A Λ⁻¹ Aᵀ, α = (Q + Λ)⁻¹ r and a = A α, the bound changes by Σ G ∘ ∂k over
    //   G(Z, X) = L⁻ᵀ (a αᵀ + (I - B⁻¹) A Λ⁻¹),   G(Z, Z) = -L⁻ᵀ (a aᵀ + B - 2 I + B⁻¹) L⁻¹ / 2,   G(xᵢ, xᵢ)
    //   = -1 / (2 Λᵢ).
    // The information is the average information of Q + Λ, from v = ∂(Q + Λ) α = t + Aᵀ s.
    const Index m = inducing_.rows();
    const Index parameters = kernel().parameter_count();
    const Vector a = mean_.residual_of(projections_);
    const Vector centre_weights = solve_upper(factor_, a);
    const Matrix identity = Matrix::Identity(m, m);
    const Matrix inner_root = solved_rows(inner_, identity);
    const Matrix shrink = identity - multiply(inner_root, inner_root.transpose());
    const Matrix inverse_factor = solved_rows(factor_, identity);
    const Matrix to_weights = multiply(inverse_factor, shrink);
    const Vector by_noise = hyperparameters_.noise_derivatives(data_);
    const Vector residuals = mean_.residual_of(values_);
    struct Sums {
      Vector gradient;
      Matrix mirrored, tt, at;
    };
    std::vector<Sums> shares(kShares,
                             {Vector::Zero(parameters + 1), Matrix::Zero(m, parameters + 1),
                              Matrix::Zero(parameters + 1, parameters + 1), Matrix::Zero(m, parameters + 1)});
    for_each_block([&](Index first, const Matrix& white, Index share) {
      const Index count = white.rows();
      Sums& sums = shares[share];
      const auto inputs = data_.inputs.middleRows(first, count);
      const Vector precisions = noise_.segment(first, count).cwiseInverse();
      const Vector alpha = precisions.cwiseProduct(residuals.segment(first, count) - white * a);
      Matrix weights = alpha * centre_weights.transpose();
      add_product(weights, precisions.asDiagonal() * white, to_weights);
      Contraction contraction(kernel(), inputs, alpha);
      Matrix mirrored(m, parameters);
      contraction.add(inducing_, weights, centre_weights, mirrored);
      sums.mirrored.leftCols(parameters) += mirrored;
      Matrix own_derivatives;
      const Vector variances = kernel_diagonal(kernel(), inputs, &own_derivatives) -
                               white.rowwise().squaredNorm() +
                               solved_rows(inner_, white).rowwise().squaredNorm();
      sums.gradient.head(parameters) += contraction.traces() - 0.5 * own_derivatives.transpose() * precisions;
      sums.gradient(parameters) +=
          0.5 * by_noise.segment(first, count)
                    .dot(alpha.cwiseAbs2() - precisions + precisions.cwiseAbs2().cwiseProduct(variances));
      Matrix t(parameters + 1, count);
      t << contraction.products().transpose(), by_noise.segment(first, count).cwiseProduct(alpha).transpose();
      add_product(sums.tt, t * precisions.asDiagonal(), t);
      add_product(sums.at, white.transpose(), t * precisions.asDiagonal());
    });
    Sums& total = shares[0];
    for (const Sums& sums : std::span(shares).subspan(1))
      total = {total.gradient + sums.gradient, total.mirrored + sums.mirrored, total.tt + sums.tt,
               total.at + sums.at};
    Contraction among(kernel(), inducing_, centre_weights);
    Matrix mirrored(m, parameters);
    among.add(inducing_,
              -0.5 * multiply(multiply(inverse_factor, a * a.transpose() + gram_ - shrink),
                              inverse_factor.transpose()),
              centre_weights, mirrored);
    total.gradient.head(parameters) += among.traces();
    total.mirrored.leftCols(parameters) -= mirrored;
    const Matrix s = solve_lower(factor_, total.mirrored);
    const Matrix av = total.at + multiply(gram_, s);
    const Matrix white = solve_lower(inner_, av);
    const Matrix information = total.tt + multiply(total.at.transpose(), s) + multiply(s.transpose(), av) -
                               multiply(white.transpose(), white);
    return {total.gradient, 0.25 * (information + information.transpose())};
  }

  /// Its weights are the inducing rows, and then the weights of their kernel functions.
  Solution solution() override {
    Vector weights(2 * rows_.size());
    weights << Eigen::Map<const Eigen::VectorX<Index>>(rows_.data(), std::ssize(rows_)).cast<double>(),
        solve_upper(factor_, mean_.residual_of(projections_));
    return {bound_, mean_.coefficients(), weights};
  }

  Marginals leave_one_out() override {
    Vector inverse(data_.size());
    Vector lost = kernel_diagonal(kernel(), data_.inputs);
    Matrix solved = values_;
    for_each_block([&](Index first, const Matrix& white, Index /*share*/) {
      const Eigen::ArrayXd precisions = noise_.segment(first, white.rows()).cwiseInverse();
      inverse.segment(first, white.rows()) =
          precisions * (1 - precisions * solved_rows(inner_, white).rowwise().squaredNorm().array());
      add_product(solved.middleRows(first, white.rows()), white, projections_.transpose(), -1);
      lost.segment(first, white.rows()) -= white.rowwise().squaredNorm();
    });
    Marginals held_out =
        mean_.leave_one_out(data_.targets, inverse, noise_.cwiseInverse().asDiagonal() * solved);
    held_out.variance += lost.cwiseMax(0);
    return held_out;
  }

  void replace_targets(const Vector& targets, const Vector& noise_shape) override {
    values_.rightCols(1) = data_.targets = targets;
    data_.noise_shape = noise_shape;
  }

  /// Rows of Aᵀ from rows of k(x, Z).
  Matrix whiten(Matrix cross) const { return solved_rows(factor_, std::move(cross)); }
  /// From those, the root of what is not known about the inducing values and β.
  Matrix uncertainty_root(const Matrix& white, const Matrix& basis) const {
    Matrix unexplained = basis;
    for (Index j = 0; j < basis.cols(); ++j) unexplained.col(j).noalias() -= white * projections_.col(j);
    const Matrix of_mean = mean_.uncertainty_root(unexplained);
    Matrix root(white.rows(), white.cols() + of_mean.cols());
    root << solved_rows(inner_, white), of_mean;
    return root;
  }
  const Matrix& factor() const { return factor_; }

 private:
  const Kernel& kernel() const { return hyperparameters_.kernel; }

  /// Calls visit(first row, those rows of Aᵀ, share).
  template <class Visit>
  void for_each_block(const Visit& visit) const {
    parallel_for(kShares, [&](Index share) {
      for (Index first = share * kBatch; first < data_.size(); first += kShares * kBatch) {
        Matrix cross(std::min(kBatch, data_.size() - first), inducing_.rows());
        kernel_block(kernel(), data_.inputs.middleRows(first, cross.rows()), inducing_, cross);
        visit(first, whiten(std::move(cross)), share);
      }
    });
  }

  Observations data_;
  Matrix values_;
  std::optional<Index> size_;
  Indices rows_;
  Index choices_ = 0;
  Hyperparameters hyperparameters_;
  Vector noise_;
  /// Z, L, B - I, the factor of B, and B⁻¹ A Λ⁻¹ [H y].
  Matrix inducing_, factor_, gram_, inner_, projections_;
  MeanEstimate mean_;
  double bound_ = 0;
};

class SparsePosterior : public Posterior {
 public:
  SparsePosterior(const Observations& data, const Hyperparameters& hyperparameters, const Solution& solution,
                  bool with_variance)
      : Posterior(hyperparameters.kernel), solution_(solution) {
    const Indices rows = inducing_rows(solution, data.size());
    const Index m = std::ssize(rows);
    inducing_ = data.inputs(rows, Eigen::all);
    solution_.weights = solution.weights.tail(m);
    if (with_variance && !fit_.emplace(data, m, rows).evaluate(hyperparameters))
      throw Error("the model's covariance is singular; fit it again");
  }

  Marginals predict(const Points& points) const override {
    return predict_in_batches(points, fit_.has_value(), [&](const Points& batch) -> Marginals {
      Matrix cross;
      const Vector mean = weighted_kernel_sum(kernel_, batch, inducing_, solution_, fit_ ? &cross : nullptr);
      if (!fit_) return {mean, {}};
      const Matrix white = fit_->whiten(std::move(cross));
      return {mean, prior_variances(kernel_, batch) - white.rowwise().squaredNorm() +
                        fit_->uncertainty_root(white, batch.basis).rowwise().squaredNorm()};
    });
  }

 private:
  Kriging kriging(const Points& points) const override {
    Matrix cross(points.size(), inducing_.rows());
    kernel_block(kernel_, points.inputs, inducing_, cross);
    const auto white = std::make_shared<const Matrix>(fit_->whiten(std::move(cross)));
    return {
        inducing_, Vector::Zero(inducing_.rows()),
        [this, white](const Matrix& values) { return multiply(*white, solve_lower(fit_->factor(), values)); },
        fit_->uncertainty_root(*white, points.basis), true};
  }

  Matrix inducing_;
  Solution solution_;
  std::optional<SparseLikelihood> fit_;
};

class SparseMethod : public Method {
 public:
  explicit SparseMethod(std::optional<Index> inducing) : inducing_(inducing) {}

  std::string name() const override { return "sparse"; }
  std::optional<Index> size() const override { return inducing_; }
  std::string likelihood_kind(const Kernel& /*kernel*/) const override { return "lower bound"; }

  void check(const Observations& data, const Kernel& /*kernel*/) const override {
    const auto m = static_cast<double>(std::min(inducing_.value_or(kMostInducingPoints), data.size()));
    require_memory(8 * (kShares + 12) * m * m, fmt::format("--inducing {}", m),
                   "use fewer, or --method vecchia");
  }

  Indices stages(const Observations& data) const override {
    return stages_up_to(data.size(), {400, kMostRowsForStarts, 6000, 40'000});
  }

  std::unique_ptr<Likelihood> likelihood(const Observations& data, Index rows,
                                         std::uint64_t seed) const override {
    if (rows >= data.size()) return std::make_unique<SparseLikelihood>(data, inducing_);
    // Starts are compared exactly: inducing points that suit one length would rule out shorter ones.
    if (rows <= kMostRowsForStarts) return std::make_unique<ExactLikelihood>(random_rows(data, rows, seed));
    return std::make_unique<SparseLikelihood>(random_rows(data, rows, seed), inducing_);
  }

  std::unique_ptr<Likelihood> likelihood_for_starts(const Observations& data, Index rows) const override {
    return rows >= data.size() && rows <= 3 * kMostRowsForStarts / 2 ? std::make_unique<ExactLikelihood>(data)
                                                                     : nullptr;
  }

  std::unique_ptr<Posterior> posterior(const Observations& data, const Hyperparameters& hyperparameters,
                                       const Solution& solution, bool with_variance) const override {
    return std::make_unique<SparsePosterior>(data, hyperparameters, solution, with_variance);
  }

 private:
  std::optional<Index> inducing_;
};

}  // namespace

Indices inducing_rows(const Solution& solution, Index rows) {
  const Index m = solution.weights.size() / 2;
  const auto listed = solution.weights.head(m).array();
  require_weights(solution, m > 0 && (listed >= 0 && listed < static_cast<double>(rows)).all() ? 2 * m : -1);
  return {listed.begin(), listed.end()};
}

std::shared_ptr<const Method> sparse_method(std::optional<Index> inducing) {
  return std::make_shared<SparseMethod>(inducing);
}

}  // namespace gausskit
