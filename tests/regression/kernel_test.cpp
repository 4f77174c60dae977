#include "gausskit/gaussian/cholesky.hpp"
#include "gausskit/regression/inference/batches.hpp"
#include "gausskit/regression/kernels/blocks.hpp"
#include "support/regression_cases.hpp"

namespace gausskit {
namespace {

/// Every term, and sums and products of them.
Names every_kernel() {
  Names texts = {"rbf * periodic(on=[b]) + linear", "(matern32 + constant) * linear(on=[a]) * rq"};
  for (const TermType* type : term_types())
    texts.emplace_back(type == &kCategory ? "category(correlation=[0.3, 0.9])" : type->name);
  texts.emplace_back("matern52 * category(on=[d], correlation=0.4)");
  return texts;
}

const Columns kMixedColumns = {{"a"}, {"b"}, {"c", ColumnKind::Category}, {"d", ColumnKind::Category}};

Matrix mixed_points(Random& random) {
  Matrix points = random.normals(43, 4);
  points.rightCols(2) = points.rightCols(2).array().round();
  return points;
}

Matrix gram_of(const Kernel& kernel, const Matrix& points) {
  Matrix gram(points.rows(), points.rows());
  kernel_block(kernel, points, points, gram);
  return gram;
}

}  // namespace

TEST_CASE("every kernel is a covariance, has the right derivatives, and reads back from its text") {
  Random random(4);
  Matrix points = mixed_points(random);
  points.row(1) = points.row(0);  // Distance 0, where the Matérns have a cusp.
  for (const std::string& text : every_kernel()) {
    CAPTURE(text);
    const Index count = kernel_of(text, kMixedColumns).parameter_count();
    const Hyperparameters at =
        Hyperparameters{kernel_of(text, kMixedColumns)}.shifted(0.4 * random.normals(count));
    Matrix gram = gram_of(at.kernel, points);
    CHECK(relative_gap(gram, gram.transpose()) < 1e-15);
    CHECK(relative_gap(kernel_diagonal(at.kernel, points), gram.diagonal()) < 1e-15);
    CHECK(gram_of(kernel_of(at.kernel.to_string(kMixedColumns), kMixedColumns), points) == gram);
    gram.diagonal().array() += 1e-10;
    CHECK(factorize(gram));

    KernelStrip strip(at.kernel, points, true);
    strip.evaluate(points, 0);
    const Matrix found = Matrix::NullaryExpr(points.rows(), count, [&](Index i, Index p) {
      return strip.derivative(i / kLanes, p).get(i % kLanes);
    });
    const auto column = [&](const Vector& shift) -> Vector {
      return gram_of(at.shifted(shift).kernel, points).col(0);
    };
    CHECK(relative_gap(found, finite_differences(column, Vector::Zero(count))) < 1e-6);
  }
}

TEST_CASE("the covariances of a slope are the derivatives of the kernel by its inputs") {
  Random random(6);
  const Matrix points = mixed_points(random);
  for (const std::string& text : every_kernel()) {
    if (text == "matern12") continue;
    CAPTURE(text);
    const Kernel outline = kernel_of(text, kMixedColumns);
    const Kernel kernel =
        Hyperparameters{outline}.shifted(0.4 * random.normals(outline.parameter_count())).kernel;
    const auto slopes_against = [&](const Matrix& other) -> Vector {
      KernelStrip strip(kernel, points);
      strip.take_slope(0);
      strip.evaluate(other, 0);
      return strip.values();
    };
    const auto moved = [](Matrix rows, const Vector& shift) {
      rows.col(0).array() += shift(0);
      return rows;
    };
    const auto by_left = [&](const Vector& shift) {
      Matrix column(points.rows(), 1);
      kernel_block(kernel, moved(points, shift), points.topRows(1), column);
      return column;
    };
    const auto by_right = [&](const Vector& shift) -> Vector {
      return slopes_against(moved(points, shift)).head(1);
    };
    CHECK(relative_gap(slopes_against(points), finite_differences(by_left, Vector::Zero(1))) < 1e-6);
    CHECK(relative_gap(prior_variances(kernel, {points, {}, 0}).head(1),
                       finite_differences(by_right, Vector::Zero(1), 1e-7)) < 1e-5);
  }
}

TEST_CASE("local_periodic is periodic times rbf") {
  const Matrix points = Random(5).normals(9, 2);
  CHECK(relative_gap(
            gram_of(kernel_of("local_periodic(sd=2, length=0.7, period=[1, 3], decay=4)"), points),
            gram_of(kernel_of("periodic(sd=2, length=0.7, period=[1, 3]) * rbf(length=4)"), points)) < 1e-14);
}

TEST_CASE("a product has one amplitude") {
  const auto learned_amplitudes = [](const std::string& text) {
    const Kernel kernel = kernel_of(text);
    return std::ranges::count_if(kernel.parameters(), [](const KernelParameter& p) {
      return p.type->name == "sd" && p.kind != Setting::Kind::Fixed;
    });
  };
  CHECK(learned_amplitudes("rbf * periodic * rq") == 1);
  CHECK(learned_amplitudes("rbf * periodic(sd=2)") == 0);
  CHECK(learned_amplitudes("rbf * (periodic + rq)") == 2);
  CHECK(learned_amplitudes("rbf + periodic") == 2);
}

TEST_CASE("mistakes in a kernel are named") {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"matern25", "did you mean"},    {"rbf(lenght=1)", "did you mean 'length'"},
      {"rbf(length=-1)", "positive"},  {"rbf(length=[1, 2, 3])", "3 values for 2 columns"},
      {"rbf(on=[c])", "no input 'c'"}, {"rbf +", "at the end"},
      {"rbf(sd=1, sd=2)", "twice"},    {std::string(100, '(') + "rbf", "limit"}};
  for (const auto& mistake : cases) {
    std::string message;
    try {
      kernel_of(mistake.first);
    } catch (const Error& error) {
      message = error.what();
    }
    CHECK_MESSAGE(message.find(mistake.second) != std::string::npos, message);
  }
}

}  // namespace gausskit
