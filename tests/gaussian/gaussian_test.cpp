#include "gausskit/gaussian/gaussian.hpp"

#include <Eigen/LU>

#include "gausskit/gaussian/cholesky.hpp"
#include "gausskit/gaussian/covariance_root.hpp"
#include "gausskit/gaussian/normal.hpp"
#include "support/checks.hpp"

namespace gausskit {

TEST_CASE("the tiled factor, solves and inverse are right at sizes round a tile") {
  Random random(1);
  for (const Index n : {1, 2, 33, 95, 96, 97, 250}) {
    const Matrix a = random_covariance(random, n, n) + Matrix::Identity(n, n);
    Matrix factor = a;
    REQUIRE(factorize(factor));
    const Matrix lower = factor.triangularView<Eigen::Lower>();
    CHECK(relative_gap(lower * lower.transpose(), a) < 1e-13);
    const Matrix b = random.normals(37, n);
    Matrix rows = b;
    solve_rows(factor, rows);
    CHECK(relative_gap(rows * lower.transpose(), b) < 1e-12);
    Matrix upper = Matrix::Zero(n, n);
    invert_factor(factor, upper);
    CHECK(relative_gap(upper * lower.transpose(), Matrix::Identity(n, n)) < 1e-12);
  }
  Matrix indefinite{{1, 2}, {2, 1}};
  CHECK(!factorize(indefinite));
}

TEST_CASE("the root of a covariance has its rank, whatever the scales") {
  Random random(2);
  for (const auto& [n, rank] : {std::pair(5, 2), {5, 5}, {300, 210}}) {
    const Vector scale = (5 * random.normals(n)).array().exp();
    const Matrix plain = random_covariance(random, n, rank);
    const CovarianceRoot factor = covariance_root(scale.asDiagonal() * plain * scale.asDiagonal());
    const Matrix root = scale.cwiseInverse().asDiagonal() * factor.root;
    CHECK(factor.rank() == rank);
    CHECK(relative_gap(root * root.transpose(), plain) < 1e-11);
  }
}

TEST_CASE("conditioning has its closed form") {
  const Gaussian given = condition({Vector{{5, 10}}, Matrix{{289, 30}, {30, 9}}}, {1}, Vector{{12}});
  CHECK(given.mean(0) == doctest::Approx(5 + 30.0 / 9 * 2));
  CHECK(given.covariance(0, 0) == doctest::Approx(289 - 100));
}

TEST_CASE("a singular Gaussian conditions and has a density on its support") {
  const Gaussian line{Vector{{5, 10}}, Matrix{{289, 51}, {51, 9}}};
  const Gaussian given = condition(line, {1}, Vector{{13}});
  CHECK(given.mean(0) == doctest::Approx(22));
  CHECK(given.covariance(0, 0) == 0);
  const Vector density = log_density(line, Matrix{{22, 13}, {22, 14}});
  CHECK(density(0) == doctest::Approx(-0.5 * (1 + kLogTwoPi + std::log(298))));
  CHECK(std::isinf(density(1)));
  const Gaussian three = affine_map(line, Matrix{{1, 0}, {0, 1}, {1, 1}}, Vector::Zero(3));
  CHECK_THROWS_AS(condition(three, {0, 1}, Vector{{22, 14}}), Error);
}

TEST_CASE("density is marginal times conditional, and a product adds precisions") {
  Random random(3);
  const Gaussian a{random.normals(4), random_covariance(random, 4, 6)};
  const Gaussian b{random.normals(4), random_covariance(random, 4, 6)};
  const Vector x = random.normals(4);
  const double whole = log_density(a, x.transpose())(0);
  CHECK(whole == doctest::Approx(-0.5 * ((x - a.mean).dot(a.covariance.inverse() * (x - a.mean)) +
                                         std::log(a.covariance.determinant()) + 4 * kLogTwoPi)));
  CHECK(whole == doctest::Approx(log_density(marginal(a, {2, 3}), x.tail(2).transpose())(0) +
                                 log_density(condition(a, {2, 3}, x.tail(2)), x.head(2).transpose())(0)));
  const Gaussian both = product(a, b);
  const Matrix covariance = (a.covariance.inverse() + b.covariance.inverse()).inverse();
  CHECK(relative_gap(both.covariance, covariance) < 1e-12);
  CHECK(relative_gap(both.mean, covariance * (a.covariance.inverse() * a.mean +
                                              b.covariance.inverse() * b.mean)) < 1e-12);
}

TEST_CASE("the quick forms agree with the general ones") {
  Random random(7);
  const Gaussian a{random.normals(3), random_covariance(random, 3, 3)};
  const Gaussian b{random.normals(3), random_covariance(random, 3, 2)};
  const Gaussian3 quick = product(Gaussian3{a.mean, a.covariance}, Gaussian3{b.mean, b.covariance});
  CHECK(relative_gap(quick.mean, product(a, b).mean) < 1e-10);
  CHECK(relative_gap(quick.covariance, product(a, b).covariance) < 1e-10);
  CHECK(relative_gap(conditional_on_first(a).gain, conditional(a, {0}).gain) < 1e-12);
  CHECK(relative_gap(conditional_on_first(a).rest.covariance, conditional(a, {0}).rest.covariance) < 1e-12);
}

TEST_CASE("in a product, a certain coordinate wins") {
  const Gaussian both =
      product(Gaussian{Vector{{1, 0}}, Matrix{{0, 0}, {0, 2}}}, {Vector{{5, 4}}, Matrix{{3, 0}, {0, 2}}});
  CHECK(relative_gap(both.mean, Vector{{1, 2}}) < 1e-14);
  CHECK(relative_gap(both.covariance, Matrix{{0, 0}, {0, 1}}) < 1e-14);
}

TEST_CASE("normal quantiles and tails") {
  CHECK(normal_quantile(0.975) == doctest::Approx(1.959963984540054).epsilon(1e-14));
  CHECK(normal_cdf(normal_quantile(1e-12)) / 1e-12 == doctest::Approx(1));
  CHECK(normal_between(10, 11) / 7.619661958203076e-24 == doctest::Approx(1));
}

}  // namespace gausskit
