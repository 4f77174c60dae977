#include "gausskit/base/neighbours.hpp"
#include "gausskit/regression/inference/classification.hpp"
#include "gausskit/regression/inference/prior_draws.hpp"
#include "gausskit/regression/inference/state_space/modes.hpp"
#include "gausskit/regression/kernels/blocks.hpp"
#include "support/regression_cases.hpp"

namespace gausskit {
namespace {

const Columns kOneColumn = {{"t"}};

void check_equals_exact(const Method& method, const Observations& data, const Hyperparameters& at,
                        double tolerance) {
  const Observations query = random_observations(11, data.inputs.cols(), 3);
  const auto exact = exact_method()->likelihood(data, data.size(), 0);
  const auto other = method.likelihood(data, data.size(), 0);
  CHECK(other->evaluate(at).value() == doctest::Approx(exact->evaluate(at).value()).epsilon(tolerance));
  CHECK(relative_gap(other->leave_one_out().mean, exact->leave_one_out().mean) < tolerance);
  CHECK(relative_gap(other->leave_one_out().variance, exact->leave_one_out().variance) < tolerance);
  const Gaussian expected = exact_method()->posterior(data, at, exact->solution(), true)->joint(query);
  const auto posterior = method.posterior(data, at, other->solution(), true);
  CHECK(relative_gap(posterior->predict(query).mean, expected.mean) < tolerance);
  CHECK(relative_gap(posterior->predict(query).variance, expected.covariance.diagonal()) < tolerance);
  CHECK(relative_gap(posterior->joint(query).covariance, expected.covariance) < tolerance);
  const Points slopes{query.inputs, query.basis, 0};
  const Marginals slope = exact_method()->posterior(data, at, exact->solution(), true)->predict(slopes);
  CHECK(relative_gap(posterior->predict(slopes).mean, slope.mean) < 10 * tolerance);
  CHECK(relative_gap(posterior->predict(slopes).variance, slope.variance) < std::max(10 * tolerance, 1e-5));
}

}  // namespace

TEST_CASE("the tree finds the nearest of the lower ranks") {
  const Matrix points = Random(1).normals(700, 3);
  const NeighbourTree tree(points);
  NeighbourTree::Found found;
  for (const Index below : {0, 5, 300, 700}) {
    NeighbourTree::Found all;
    for (Index i = 0; i < below; ++i) all.emplace_back((points.row(i) - points.row(699)).squaredNorm(), i);
    std::ranges::sort(all);
    all.resize(std::min<Index>(below, 20));
    tree.search(points.row(699), 20, below, found);
    CHECK(std::ranges::equal(found, all, [](const auto& a, const auto& b) { return a.second == b.second; }));
  }
  CHECK(std::ranges::is_permutation(tree.coarse_to_fine(), first_indices(700)));
}

TEST_CASE("with every row as a neighbour or an inducing point, each method is the exact one") {
  const Observations data = random_observations(70, 2, 2);
  const Hyperparameters at{kernel_of("matern32(length=[1, 2]) * periodic(on=[a], period=3) + linear"), 0.3};
  check_equals_exact(*vecchia_method(70), data, at, 1e-9);
  check_equals_exact(*sparse_method(70), data, at, 1e-7);
}

TEST_CASE("state space is the exact method, at unsorted and repeated times") {
  Observations data = random_observations(150, 1, 2);
  data.inputs(7, 0) = data.inputs(90, 0);
  const std::vector<std::pair<std::string, double>> cases = {
      {"matern12 + matern32(length=0.3) + matern52(length=4) + constant", 1e-10},
      {"periodic(period=2) * matern52 + periodic(period=0.7, length=2)", 1e-7},
      {"local_periodic(period=2, decay=3)", 1e-2},
      {"rbf", 1e-2}};
  for (const auto& kernel : cases)
    check_equals_exact(*state_space_method(), data, {kernel_of(kernel.first, kOneColumn), 0.3},
                       kernel.second);
}

TEST_CASE("expectation propagation has the evidence of two labels, and the right gradient") {
  // P(both g > 0) = 1/4 + asin(ρ) / 2π, where g = f + noise has correlation ρ.
  const Observations two{{Vector{{0, 1}}, Matrix(2, 0)}, Vector::Constant(2, kClassTarget), Vector::Ones(2)};
  const auto method = classifying(exact_method());
  const double exact = 0.25 + std::asin(0.5 * std::exp(-0.5)) / (2 * std::numbers::pi);
  CHECK(method->likelihood(two, 2, 0)->evaluate({kernel_of("rbf", kOneColumn), 1}).value() ==
        doctest::Approx(std::log(exact)).epsilon(1e-3));

  Observations data = random_observations(80, 2, 2);
  data.basis.resize(80, 0);
  data.targets = kClassTarget * data.targets.array().sign();
  const Hyperparameters at{kernel_of("matern52(sd=2, length=[1, 2])"), 1};
  const auto likelihood = method->likelihood(data, 80, 0);
  const auto value = [&](const Vector& shift) {
    REQUIRE(likelihood->evaluate(at.shifted(shift)));
    return Vector::Constant(1, likelihood->solution().log_likelihood);
  };
  const Matrix expected = finite_differences(value, Vector::Zero(3), 0.02).transpose();
  value(Vector::Zero(3));
  CHECK(relative_gap(likelihood->slope().gradient.head(3), expected) < 5e-3);
}

TEST_CASE("the modes of rbf are as close as stated") {
  for (double t = 0; t < 8; t += 0.05) {
    double sum = 0;
    for (const Mode& mode : kernel_modes(kernel_of("rbf", kOneColumn)))
      sum += (mode.weight * std::exp(-t * std::complex(mode.damping, mode.frequency))).real();
    CHECK(std::abs(sum - std::exp(-t * t / 2)) < 1e-3);
  }
}

TEST_CASE("the gradient of each method matches finite differences") {
  const Observations data = random_observations(203, 2, 1);
  const Hyperparameters at{kernel_of("matern52(length=[1, 2]) * periodic(on=[a], period=3) + linear"), 0.3};
  check_gradient(*vecchia_method(10)->likelihood(data, 150, 0), at);
  check_gradient(*sparse_method(25)->likelihood(data, 203, 0), at);
  const Observations series = random_observations(203, 1, 1);
  check_gradient(*state_space_method()->likelihood(series, 203, 0),
                 {kernel_of("matern32 + matern12(length~3)", kOneColumn), 0.3});
}

TEST_CASE("draws at more points than a dense matrix holds have the right covariance") {
  constexpr Index draws = 1500;
  const Observations data = random_observations(60, 1, 2);
  const Observations query = random_observations(kMostDensePoints + 1, 1, 3);
  const Indices some = first_indices(12);
  const auto check_moments = [&](const Matrix& all, const Gaussian& expected) {
    const Matrix gaps = all.topRows(12).colwise() - expected.mean;
    const Vector scale = expected.covariance.diagonal().cwiseSqrt().cwiseInverse();
    CHECK((scale.asDiagonal() * (gaps * gaps.transpose() / draws - expected.covariance) * scale.asDiagonal())
              .cwiseAbs()
              .maxCoeff() < 0.16);
  };
  const Kernel smooth = kernel_of("rbf", kOneColumn);
  Gaussian prior{Vector::Zero(12), Matrix(12, 12)};
  kernel_block(smooth, query.inputs.topRows(12), query.inputs.topRows(12), prior.covariance);
  check_moments(prior_draws(smooth, query.inputs, draws, 0), prior);
  const Hyperparameters at{kernel_of("matern52", kOneColumn), 0.3};
  for (const auto& method : {exact_method(), vecchia_method(3), sparse_method(8), state_space_method()}) {
    const auto likelihood = method->likelihood(data, data.size(), 0);
    REQUIRE(likelihood->evaluate(at));
    const auto posterior = method->posterior(data, at, likelihood->solution(), true);
    check_moments(posterior->sample(query, draws, 0), posterior->joint(query.subset(some)));
  }
}

}  // namespace gausskit
