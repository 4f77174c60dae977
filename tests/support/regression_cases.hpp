#pragma once

#include "gausskit/regression/inference/method.hpp"
#include "support/checks.hpp"

namespace gausskit {

inline const Columns kTwoColumns = {{"a"}, {"b"}};

inline Kernel kernel_of(const std::string& text, const Columns& columns = kTwoColumns) {
  return {parse_kernel(text), columns};
}

/// Uneven noise and a linear mean, so that nothing cancels by luck.
inline Observations random_observations(Index rows, Index columns, std::uint64_t seed) {
  Random random(seed);
  Observations data{{random.normals(rows, columns), Matrix::Ones(rows, 2)}};
  data.basis.col(1) = data.inputs.col(0);
  data.targets = data.inputs.rowwise().sum().array().sin().matrix() + 0.2 * random.normals(rows);
  data.noise_shape = (0.5 * random.normals(rows)).array().exp();
  return data;
}

inline void check_gradient(Likelihood& likelihood, const Hyperparameters& at) {
  const auto value = [&](const Vector& shift) {
    return Vector::Constant(1, likelihood.evaluate(at.shifted(shift)).value());
  };
  const Matrix expected =
      finite_differences(value, Vector::Zero(at.kernel.parameter_count() + 1)).transpose();
  REQUIRE(likelihood.evaluate(at));
  CHECK(relative_gap(likelihood.slope().gradient, expected) < 1e-6);
}

}  // namespace gausskit
