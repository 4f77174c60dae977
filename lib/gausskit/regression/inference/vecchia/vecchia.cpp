// Vecchia's approximation: each row depends only on its nearest among the rows before it.
#include <algorithm>

#include "gausskit/base/error.hpp"
#include "gausskit/base/memory.hpp"
#include "gausskit/base/parallel.hpp"
#include "gausskit/gaussian/cholesky.hpp"
#include "gausskit/regression/inference/mean_estimate.hpp"
#include "gausskit/regression/inference/method.hpp"
#include "gausskit/regression/inference/vecchia/conditionals.hpp"

namespace gausskit {
namespace {

/// A stage of learning draws its neighbours from this many times its rows.
constexpr Index kPoolPerRow = 25;

/// A prediction costs one factorisation and a fit hundreds, so it can afford more neighbours. Many inputs
/// need more still.
Index prediction_neighbours(Index to_fit, const Observations& data) {
  const Index wanted = to_fit * (data.inputs.cols() <= 4 ? 20 : 40) / 3;
  return std::min(data.size(), std::clamp<Index>(wanted, to_fit, std::max<Index>(to_fit, 400)));
}

/// For each lane: what its neighbours say of each column of values, and then the variance left.
void copy_predictions(const LocalBlock& block, MatrixRef out) {
  for (Index c = 0; c < out.cols(); ++c) {
    const Pack values = c + 1 < out.cols() ? block.predicted(c)
                                           : xsimd::max(block.variance(), 1e-15 * block.prior_variance());
    for (Index at = 0; at < out.rows(); ++at) out(at, c) = lane(values, at);
  }
}

/// The same for each listed row.
Matrix local_predictions(const LocalData& data, const Matrix& points, const NeighbourLists& lists) {
  Matrix all(lists.size(), data.values.cols() + 1);
  for_each_conditioned(data, points, lists, [&](LocalBlock& block, Index first, Index count, Index /*task*/) {
    copy_predictions(block, all.middleRows(first, count));
  });
  return all;
}

/// The nearest rows to each query. If the queries are rows themselves, `own` says which, and they are passed
/// over.
NeighbourLists nearest_rows(const NeighbourTree& tree, const Matrix& queries, Index count,
                            const Indices& own = {}) {
  return {first_indices(queries.rows()), count,
          [&](Index query, NeighbourTree::Found& found, std::vector<int>& members) {
            tree.search(queries.row(query), count + (own.empty() ? 0 : 1), std::ssize(tree.rows()), found);
            for (const auto& neighbour : found) {
              if (std::ssize(members) < count && (own.empty() || neighbour.second != own[query]))
                members.push_back(static_cast<int>(neighbour.second));
            }
          }};
}

class VecchiaLikelihood : public Likelihood {
 public:
  /// Of the first `rows` rows, given all.
  VecchiaLikelihood(Observations data, Index rows, Index neighbours)
      : data_(std::move(data)),
        values_(data_.basis_and_targets()),
        neighbours_(neighbours),
        sds_(ColumnScales(data_.inputs).sd) {
    // The order stays while the lengths move, so that likelihoods can be compared.
    const NeighbourTree tree(data_.inputs *
                             (sds_.array() > 0).select(sds_.cwiseInverse(), 0).matrix().asDiagonal());
    ranks_ = ranks_in(tree.coarse_to_fine());
    rows_ = tree.rows();  // Near rows together, for the cache.
    std::erase_if(rows_, [&](Index row) { return row >= rows; });
  }

  bool adapt(const Hyperparameters& hyperparameters) override {
    Embedding embedding(hyperparameters.kernel, data_.inputs.cols());
    if (embedding_ && embedding.resembles(*embedding_, sds_)) return false;
    const Matrix points = embedding_.emplace(std::move(embedding)).of(data_.inputs);
    lists_ = {};
    lists_ = earlier_neighbours(points, ranks_, rows_, std::min(neighbours_, data_.size() - 1));
    return true;
  }

  std::optional<double> evaluate(const Hyperparameters& hyperparameters) override {
    if (!embedding_) adapt(hyperparameters);
    hyperparameters_ = hyperparameters;
    noise_ = hyperparameters.noise_variances(data_);
    const Matrix local =
        local_predictions({hyperparameters_.kernel, data_.inputs, noise_, values_}, data_.inputs, lists_);
    fit_ = InnovationFit(values_(rows_, Eigen::all) - local.leftCols(values_.cols()),
                         local.rightCols(1) + noise_(rows_));
    return fit_.log_likelihood;
  }

  Slope slope() override {
    const Index size = hyperparameters_.kernel.parameter_count() + 1;
    const Matrix residuals = fit_.mean.residual_of(values_);
    const Vector by_noise = hyperparameters_.noise_derivatives(data_);
    Slope total{Vector::Zero(size), Matrix::Zero(size, size)};
    std::vector<Slope> shares(conditioning_tasks(lists_), total);
    for_each_conditioned({hyperparameters_.kernel, data_.inputs, noise_, residuals}, data_.inputs, lists_,
                         [&](LocalBlock& block, Index first, Index count, Index task) {
                           Pack residual = 0;
                           Pack variance = 1;
                           for (Index at = 0; at < count; ++at) {
                             lane(residual, at) = fit_.residuals(first + at);
                             lane(variance, at) = fit_.variances(first + at);
                           }
                           block.add_slope(residual, variance, leading_lanes(count), by_noise, shares[task]);
                         });
    for (const Slope& share : shares) {
      total.gradient += share.gradient;
      total.information += share.information;
    }
    return total;
  }

  /// Its weights are the precision of β.
  Solution solution() override {
    return {fit_.log_likelihood.value(), fit_.mean.coefficients(), fit_.precision.reshaped()};
  }

  double variance_correction() override {
    // The fit made errors match their sd for its own number of neighbours. If the function is smoother
    // than the kernel, more neighbours gain more than the kernel expects.
    Indices some;
    for (Index i = 0; i < std::ssize(rows_); i += 1 + std::ssize(rows_) / 1000) some.push_back(rows_[i]);
    const NeighbourTree tree(embedding_->of(data_.inputs));
    const auto mean_square = [&](Index count) {
      const Matrix local = from_others(tree, some, count);
      const Vector errors = fit_.mean.residual_of(values_(some, Eigen::all) - local.leftCols(values_.cols()));
      return errors.cwiseAbs2().cwiseQuotient(local.rightCols(1) + noise_(some)).mean();
    };
    const double ratio = mean_square(prediction_neighbours(neighbours_, data_)) / mean_square(lists_.most());
    return ratio > 0 && std::abs(std::log(ratio)) > 0.15 ? ratio : 1;
  }

  Marginals leave_one_out() override {
    const Matrix local = from_others(NeighbourTree(embedding_->of(data_.inputs)), rows_,
                                     prediction_neighbours(neighbours_, data_));
    Matrix by_row(local.rows(), local.cols());
    by_row(rows_, Eigen::all) = local;
    const Vector precisions = (by_row.rightCols(1) + noise_).cwiseInverse();
    return fit_.mean.leave_one_out(data_.targets, precisions,
                                   precisions.asDiagonal() * (values_ - by_row.leftCols(values_.cols())));
  }

  void replace_targets(const Vector& targets, const Vector& noise_shape) override {
    values_.rightCols(1) = data_.targets = targets;
    data_.noise_shape = noise_shape;
  }

  Marginals held_out_cheaply() override {
    Marginals given_earlier{data_.targets, noise_};
    given_earlier.mean(rows_) -= fit_.residuals;
    given_earlier.variance(rows_) = fit_.variances;
    return given_earlier;
  }

 private:
  /// As local_predictions(), for rows given their nearest among all the others.
  Matrix from_others(const NeighbourTree& tree, const Indices& rows, Index neighbours) const {
    Matrix local(rows.size(), values_.cols() + 1);
    parallel_blocks(std::ssize(rows), 256, [&](Index first, Index count) {
      const Indices own(rows.begin() + first, rows.begin() + first + count);
      const Matrix inputs = data_.inputs(own, Eigen::all);
      local.middleRows(first, count) =
          local_predictions({hyperparameters_.kernel, data_.inputs, noise_, values_}, inputs,
                            nearest_rows(tree, embedding_->of(inputs), neighbours, own));
    });
    return local;
  }

  Observations data_;
  Matrix values_;
  Index neighbours_;
  Vector sds_;
  Indices ranks_, rows_;
  std::optional<Embedding> embedding_;
  NeighbourLists lists_;
  Hyperparameters hyperparameters_;
  Vector noise_;
  InnovationFit fit_;
};

class VecchiaPosterior : public Posterior {
 public:
  VecchiaPosterior(const Observations& data, const Hyperparameters& hyperparameters, const Solution& solution,
                   Index neighbours, bool with_variance)
      : Posterior(hyperparameters.kernel),
        data_(data),
        values_(data.basis_and_targets()),
        noise_(hyperparameters.noise_variances(data)),
        embedding_(kernel_, data.inputs.cols()),
        tree_(embedding_.of(data.inputs)),
        neighbours_(prediction_neighbours(neighbours, data)),
        coefficients_(solution.coefficients),
        with_variance_(with_variance),
        mean_(MeanEstimate::from_solution(solution)) {}

  Marginals predict(const Points& points) const override { return predict_each({&points, 1})[0]; }

  std::vector<Marginals> predict_each(std::span<const Points> wanted) const override {
    const Index size = wanted[0].size();
    std::vector<Marginals> each(wanted.size(), {Vector(size), Vector(with_variance_ ? size : 0)});
    parallel_blocks(size, 256, [&](Index start, Index rows) {
      const Matrix inputs = wanted[0].inputs.middleRows(start, rows);
      std::vector<Matrix> locals(wanted.size(), Matrix(rows, values_.cols() + 1));
      for_each_conditioned({kernel_, data_.inputs, noise_, values_}, inputs, neighbours_of(inputs),
                           [&](LocalBlock& block, Index first, Index count, Index /*task*/) {
                             for (size_t w = 0; w < wanted.size(); ++w) {
                               if (const auto along = wanted[w].along) block.take_slope(*along);
                               copy_predictions(block, locals[w].middleRows(first, count));
                             }
                           });
      for (size_t w = 0; w < wanted.size(); ++w) {
        const Marginals part =
            mean_.complete(locals[w], wanted[w].basis.middleRows(start, rows), coefficients_);
        each[w].mean.segment(start, rows) = part.mean;
        if (with_variance_) each[w].variance.segment(start, rows) = part.variance;
      }
    });
    return each;
  }

 private:
  NeighbourLists neighbours_of(const Matrix& inputs) const {
    return nearest_rows(tree_, embedding_.of(inputs), neighbours_);
  }

  Kriging kriging(const Points& points) const override {
    const auto lists = std::make_shared<const NeighbourLists>(neighbours_of(points.inputs));
    Vector unused;
    const auto weights = std::make_shared<const Matrix>(
        neighbour_weights({kernel_, data_.inputs, noise_, values_}, points.inputs, *lists, unused));
    Indices places(data_.size(), -1);
    Indices used;
    for (Index i = 0; i < points.size(); ++i) {
      for (const int row : (*lists)[i]) {
        if (places[row] >= 0) continue;
        places[row] = std::ssize(used);
        used.push_back(row);
      }
    }
    const auto apply = [lists, weights, places](const Matrix& values) -> Matrix {
      // A few columns at a time, so that the rows stay in the cache and their sums in registers.
      constexpr Index width = 32;
      using Strip = Eigen::Matrix<double, width, 1>;
      Matrix sums(lists->size(), values.cols());
      parallel_blocks(values.cols(), width, [&](Index column, Index columns) {
        Matrix by_row = Matrix::Zero(width, values.rows());
        by_row.topRows(columns) = values.middleCols(column, columns).transpose();
        parallel_blocks(lists->size(), 256, [&](Index first, Index count) {
          for (Index i = first; i < first + count; ++i) {
            Strip sum = Strip::Zero();
            const std::span<const int> rows = (*lists)[i];
            for (Index k = 0; k < std::ssize(rows); ++k)
              sum += (*weights)(k, i) * Strip::Map(&by_row(0, places[rows[k]]));
            sums.row(i).segment(column, columns) = sum.head(columns);
          }
        });
      });
      return sums;
    };
    return {data_.inputs(used, Eigen::all), noise_(used), apply,
            mean_.uncertainty_root(points.basis - apply(data_.basis(used, Eigen::all))), false};
  }

  const Observations& data_;
  Matrix values_;
  Vector noise_;
  Embedding embedding_;
  NeighbourTree tree_;
  Index neighbours_;
  Vector coefficients_;
  bool with_variance_;
  MeanEstimate mean_;
};

class VecchiaMethod : public Method {
 public:
  explicit VecchiaMethod(Index neighbours) : neighbours_(neighbours) {}

  std::string name() const override { return "vecchia"; }
  std::optional<Index> size() const override { return neighbours_; }
  std::string likelihood_kind(const Kernel& /*kernel*/) const override { return "approximation"; }

  void check(const Observations& data, const Kernel& /*kernel*/) const override {
    const auto m = static_cast<double>(std::min(neighbours_, data.size()));
    require_memory(4 * m * static_cast<double>(data.size()) + sizeof(Pack) * m * m * thread_count(),
                   fmt::format("--neighbors {}", neighbours_), "use fewer");
  }

  Indices stages(const Observations& data) const override {
    // Few inputs make rows cheap, and dense enough that the long lengths need many.
    return stages_up_to(data.size(), data.inputs.cols() <= 4 ? Indices{600, 3000, 15'000, 80'000}
                                                             : Indices{600, 3000, 12'000});
  }

  std::unique_ptr<Likelihood> likelihood(const Observations& data, Index rows,
                                         std::uint64_t seed) const override {
    return std::make_unique<VecchiaLikelihood>(
        rows >= data.size() ? data : random_rows(data, kPoolPerRow * rows, seed), rows, neighbours_);
  }

  std::unique_ptr<Posterior> posterior(const Observations& data, const Hyperparameters& hyperparameters,
                                       const Solution& solution, bool with_variance) const override {
    return std::make_unique<VecchiaPosterior>(data, hyperparameters, solution, neighbours_, with_variance);
  }

 private:
  Index neighbours_;
};

}  // namespace

std::shared_ptr<const Method> vecchia_method(std::optional<Index> neighbours) {
  return std::make_shared<VecchiaMethod>(neighbours.value_or(30));
}

}  // namespace gausskit
