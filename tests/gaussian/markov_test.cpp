#include <Eigen/Cholesky>

#include "gausskit/gaussian/block_tridiagonal.hpp"
#include "gausskit/gaussian/gauss_markov.hpp"
#include "support/checks.hpp"

namespace gausskit {

TEST_CASE("the constant-velocity prior has its closed form") {
  const GaussMarkov prior(2);
  CHECK(relative_gap(prior.transition(3), Matrix{{1, 3}, {0, 1}}) < 1e-15);
  CHECK(relative_gap(prior.noise(3), Matrix{{9, 4.5}, {4.5, 3}}) < 1e-15);
  CHECK(relative_gap(prior.interpolation(0.5, 1).row(0), Matrix{{0.5, 0.125, 0.5, -0.125}}) < 1e-14);
}

TEST_CASE("two steps of a Gauss-Markov process make one, and with decay it is Matérn") {
  for (const Index order : {1, 2, 3}) {
    for (const double decay : {0.0, 1.3}) {
      const GaussMarkov process(order, decay);
      const Matrix second = process.transition(0.7);
      CHECK(relative_gap(second * process.transition(0.4), process.transition(1.1)) < 1e-14);
      CHECK(relative_gap(second * process.noise(0.4) * second.transpose() + process.noise(0.7),
                         process.noise(1.1)) < 1e-14);
    }
  }
  const GaussMarkov matern(3, 2);
  CHECK((matern.transition(0.5) * matern.stationary())(0, 0) / matern.stationary()(0, 0) ==
        doctest::Approx((2 + 1.0 / 3) * std::exp(-1)));
}

TEST_CASE("a block-tridiagonal solve undoes the product") {
  Random random(8);
  for (const Index size : {1, 4, 14, 16, 21}) {
    constexpr Index blocks = 5;
    Matrix dense = Matrix::Identity(blocks * size, blocks * size);
    for (Index i = 0; i + 1 < blocks; ++i)
      dense.block(i * size, i * size, 2 * size, 2 * size) += random_covariance(random, 2 * size, 3);
    BlockTridiagonal matrix(blocks, size);
    for (Index i = 0; i < blocks; ++i) {
      matrix.diagonal(i) = dense.block(i * size, i * size, size, size).triangularView<Eigen::Lower>();
      if (i + 1 < blocks) matrix.below(i) = dense.block((i + 1) * size, i * size, size, size);
    }
    const Vector expected = random.normals(blocks * size);
    Matrix x = (dense * expected).reshaped(size, blocks);
    REQUIRE(matrix.factorize());
    matrix.solve(x);
    CHECK(relative_gap(x.reshaped(), expected) < 1e-11);
    x.reshaped() = dense.llt().matrixU() * expected;
    matrix.colour(x);
    CHECK(relative_gap(x.reshaped(), expected) < 1e-11);
  }
}

}  // namespace gausskit
