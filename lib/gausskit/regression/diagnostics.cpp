#include "gausskit/regression/diagnostics.hpp"

#include <algorithm>

#include "gausskit/base/parallel.hpp"
#include "gausskit/base/random.hpp"
#include "gausskit/base/statistics.hpp"
#include "gausskit/regression/predictor.hpp"

namespace gausskit {
namespace {

/// In robust sds of the held-out residuals.
constexpr double kSlipSds = 8;

double robust_sd(const Vector& values) { return 1.4826 * median((values.array() - median(values)).abs()); }

}  // namespace

bool has_two_values(const Vector& targets) {
  const double low = targets.minCoeff();
  const double high = targets.maxCoeff();
  return low < high && (targets.array() == low || targets.array() == high).all();
}

Screening screen_rows(const Observations& data, const Hyperparameters& hyperparameters,
                      Likelihood& likelihood) {
  const Marginals first = likelihood.held_out_cheaply();
  if (data.size() < 8 || has_two_values(data.targets)) return {{}, first};
  Marginals held_out = first;
  const Vector sds = held_out.variance.cwiseSqrt();
  // Without noise, the largest residual may be many sds and still far too small for a slip.
  const double least = std::max(0.25 * robust_sd(data.targets), 1e-9 * data.targets.cwiseAbs().maxCoeff());
  const auto far_rows = [&] {
    const Vector residuals = data.targets - held_out.mean;
    const Vector z = residuals.cwiseQuotient(sds);
    const double limit = std::max(kSlipSds * robust_sd(z), 2.0);
    Indices rows = first_indices(data.size());
    std::erase_if(rows, [&](Index i) { return !(std::abs(z(i)) > limit && std::abs(residuals(i)) > least); });
    std::ranges::stable_sort(rows, std::greater(), [&](Index i) { return std::abs(z(i)); });
    return rows;
  };
  const Indices suspects = far_rows();
  if (suspects.empty()) return {{}, first};
  // A slip spoils the predictions of its neighbours too, so predict again without the suspects.
  Vector noise_shape = data.noise_shape;
  Hyperparameters doubting = hyperparameters;
  doubting.noise_sd = std::max(doubting.noise_sd, 1e-6 * sds.mean());
  noise_shape(suspects) = 1e6 * (sds(suspects) / doubting.noise_sd).cwiseAbs2();
  likelihood.replace_targets(data.targets, noise_shape);
  if (likelihood.evaluate(doubting)) held_out.mean = likelihood.held_out_cheaply().mean;
  likelihood.replace_targets(data.targets, data.noise_shape);
  likelihood.evaluate(hyperparameters);
  const Indices rows = far_rows();
  // Any more are how the data scatter.
  if (rows.empty() || std::ssize(rows) > std::max<Index>(3, data.size() / 25)) return {{}, first};
  const Vector residuals = data.targets - held_out.mean;
  const Vector z = residuals.cwiseQuotient(sds);
  return {rows, held_out,
          2 * z(rows).squaredNorm() > z.squaredNorm() && std::abs(residuals(rows[0])) > 16 * least};
}

std::vector<Slip> describe_slips(const Model& model, const Conditioning& conditioning,
                                 const Screening& screening) {
  const Observations& data = conditioning.observations;
  const auto& [rows, held_out, gross] = screening;
  const Vector expected = held_out.mean(rows) + conditioning.mean.known(data.inputs(rows, Eigen::all));
  std::vector<Slip> slips;
  for (Index i = 0; i < std::ssize(rows); ++i) {
    const Index row = conditioning.rows[rows[i]];
    slips.push_back({model.data.lines[row], model.data.targets(row),
                     model.link == TargetLink::Log ? std::exp(expected(i)) : expected(i)});
  }
  return slips;
}

Indices telltale_inputs(const Dataset& data) {
  if (data.columns.size() < 2 || data.size() < 20) return {};
  const Indices rows = Random(0).choose(data.size(), 2000);
  const Vector ranks = fractional_ranks(data.targets(rows));
  const double variance = (ranks.array() - 0.5).square().mean();
  Indices telltale;
  for (Index c = 0; c < data.inputs.cols(); ++c) {
    // Half the mean square step between neighbours along the input is the variance that it leaves.
    const Vector values = data.inputs(rows, c);
    const Indices order = sorting_order(values);
    double sum = 0;
    double largest = 0;
    double steps = 0;
    for (Index i = 1; i < values.size(); ++i) {
      if (data.columns[c].is_category() && values(order[i]) != values(order[i - 1])) continue;
      const double square = std::pow(ranks(order[i]) - ranks(order[i - 1]), 2);
      sum += square;
      largest = std::max(largest, square);
      steps += 1;
    }
    const double allowed = (0.002 + 6 / (steps * steps)) * variance;  // Ranks themselves step by 1 / n.
    // Two classes need one step between them.
    if (2 * steps >= static_cast<double>(values.size()) && 0.5 * (sum - largest) < allowed * steps)
      telltale.push_back(c);
  }
  return telltale;
}

Vector input_importance(const Model& model) {
  const Dataset& data = model.data;
  const SerialIf serial(data.size() <= kFewRows);
  std::optional<Model> lighter;
  if (model.method->name() == "vecchia") {
    lighter = {.data = data.subset(Random(0).choose(data.size(), 20'000)),
               .mean = model.mean,
               .link = model.link,
               .method = vecchia_method(5),
               .hyperparameters = model.hyperparameters,
               .noise_shape = model.noise_shape,
               .solution = model.solution};
  }
  const Predictor predictor(lighter ? *lighter : model, false);
  const Matrix inputs = data.inputs(
      Random(0).choose(data.size(), std::clamp<Index>(3000 / data.inputs.cols(), 96, 384)), Eigen::all);
  const Index n = inputs.rows();
  const Index d = inputs.cols();
  const Indices order = Random(1).permutation(n);
  Matrix shuffled = inputs.replicate(d + 1, 1);
  for (Index c = 0; c < d; ++c) shuffled.col(c).segment(c * n, n) = inputs(order, c);
  const Matrix means = predictor.predict(shuffled).centre.reshaped(n, d + 1);
  const double variance = (means.col(d).array() - means.col(d).mean()).square().mean();
  const Vector changes = (means.leftCols(d).colwise() - means.col(d)).array().square().colwise().mean();
  return variance > 0 ? Vector((0.5 * changes / variance).cwiseMin(1)) : Vector::Zero(d);
}

}  // namespace gausskit
