#include "gausskit/regression/copies.hpp"
#include "gausskit/regression/kernels/blocks.hpp"
#include "gausskit/regression/learning/optimizer.hpp"
#include "support/regression_cases.hpp"

namespace gausskit {

TEST_CASE("the exact gradient matches finite differences across tiles") {
  const Observations data = random_observations(203, 2, 1);
  check_gradient(*exact_method()->likelihood(data, data.size(), 0),
                 {kernel_of("matern52(length=[1, 2]) * periodic(on=[a], period=3) + linear"), 0.3});
}

TEST_CASE("an estimated mean is the limit of a vague prior on its coefficients") {
  const Observations data = random_observations(60, 2, 2);
  const Observations query = random_observations(7, 2, 3);
  const Hyperparameters at{kernel_of("matern32"), 0.3};
  const auto likelihood = exact_method()->likelihood(data, data.size(), 0);
  REQUIRE(likelihood->evaluate(at));
  const auto posterior = exact_method()->posterior(data, at, likelihood->solution(), true);

  Matrix inputs(67, 2);
  inputs << data.inputs, query.inputs;
  Gaussian prior{Vector::Zero(67), Matrix(67, 67)};
  kernel_block(kernel_of("matern32 + constant(sd=1e3) + linear(on=[a], sd=1e3)"), inputs, inputs,
               prior.covariance);
  prior.covariance.diagonal().head(60) += at.noise_variances(data);
  const Gaussian expected = condition(prior, first_indices(60), data.targets);
  CHECK(relative_gap(posterior->joint(query).covariance, expected.covariance) < 1e-5);
  CHECK(relative_gap(posterior->predict(query).mean, expected.mean) < 1e-5);
  CHECK(relative_gap(posterior->predict(query).variance, expected.covariance.diagonal()) < 1e-5);

  Indices others = first_indices(60);
  others.erase(others.begin());
  const Gaussian first = condition(marginal(prior, first_indices(60)), others, data.targets.tail(59));
  const Marginals held_out = likelihood->leave_one_out();
  CHECK(held_out.mean(0) == doctest::Approx(first.mean(0)));
  CHECK(held_out.variance(0) == doctest::Approx(first.covariance(0, 0)));
}

TEST_CASE("the optimiser finds a top inside its box and on its edge") {
  const Vector top{{1, 5}};
  const Matrix curvature{{4, 1}, {1, 2}};
  const Objective objective{[&](const Vector& x) { return -0.5 * (x - top).dot(curvature * (x - top)); },
                            [&](const Vector& x) {
                              return Slope{curvature * (top - x), curvature};
                            },
                            Vector{{-9, -9}}, Vector{{9, 3}}};
  const Ascent ascent = maximize(objective, Vector{{-8, -8}}, 1e-10, 100).value();
  CHECK(ascent.converged);
  CHECK(relative_gap(ascent.point, Vector{{1.5, 3}}) < 1e-5);
}

TEST_CASE("rows count as copies only where all targets at their inputs repeat alike") {
  Dataset data{
      {{"x"}}, Vector::LinSpaced(30, 10, 39), {"y"}, Vector::LinSpaced(30, 10, 39), first_indices(30)};
  data.inputs.topRows(9) << 1, 1, 2, 2, 2, 3, 3, 3, 3;
  data.targets.head(9) << 3, 3, 3, 3, 4, 3, 4, 3, 4;
  const Indices originals = original_rows(data);
  CHECK(Indices(originals.begin(), originals.begin() + 10) == Indices{0, 0, 2, 3, 4, 5, 6, 5, 6, 9});
  CHECK(original_rows(data.subset(first_indices(9))) == first_indices(9));
}

}  // namespace gausskit
