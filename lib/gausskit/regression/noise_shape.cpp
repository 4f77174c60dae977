#include "gausskit/regression/noise_shape.hpp"

#include "gausskit/regression/inference/batches.hpp"

namespace gausskit {

Vector NoiseShape::logarithm_at(const Matrix& inputs) const {
  const Solution solution{.weights = weights};
  const auto sum = [&](const Points& batch) {
    return Marginals{weighted_kernel_sum(kernel, batch, centres, solution, nullptr)};
  };
  return predict_in_batches({inputs, Matrix(inputs.rows(), 0)}, false, sum).mean.array() + level;
}

Vector NoiseShape::at(const Matrix& inputs) const {
  return logarithm_at(inputs).unaryExpr([&](double value) { return std::exp(value) + even; });
}

}  // namespace gausskit
