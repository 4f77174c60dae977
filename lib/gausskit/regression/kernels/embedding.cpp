#include "gausskit/regression/kernels/embedding.hpp"

#include <algorithm>
#include <numbers>

namespace gausskit {
namespace {

double amplitude_of(const Kernel& kernel, const KernelNode& node) {
  if (node.op == KernelOperator::Term) return node.type == &kLinear ? 1 : kernel.values()(node.first);
  double total = node.op == KernelOperator::Sum ? 0 : 1;
  for (const KernelNode& child : node.children) {
    total = node.op == KernelOperator::Sum ? std::hypot(total, amplitude_of(kernel, child))
                                           : total * amplitude_of(kernel, child);
  }
  return total;
}

}  // namespace

Embedding::Embedding(const Kernel& kernel, Index columns) : weights_(Vector::Zero(columns)) {
  add(kernel, kernel.root(), 1);
  weights_ = weights_.cwiseSqrt();
}

/// `amplitude` is the node's, as a share of the whole kernel's.
void Embedding::add(const Kernel& kernel, const KernelNode& node, double amplitude) {
  for (const KernelNode& child : node.children) {
    add(kernel, child,
        node.op == KernelOperator::Sum ? amplitude * amplitude_of(kernel, child) / amplitude_of(kernel, node)
                                       : amplitude);
  }
  for (Index p = node.first; node.op == KernelOperator::Term && p < node.last; ++p) {
    const KernelParameter& parameter = kernel.parameters()[p];
    const Role role = parameter.type->role;
    const double value = kernel.values()(p);
    if (role == Role::Length || role == Role::Decay)
      weights_(*parameter.column) += std::pow(amplitude / value, 2);
    if (role == Role::Slope)
      weights_(*parameter.column) += std::pow(value / amplitude_of(kernel, kernel.root()), 2);
    // Levels lie round three circles, at steps that keep any two of them about √(2 - 2 correlation) apart.
    for (const double step : {0.8191725134, 0.6710436067, 0.5497004779}) {
      if (role == Role::Correlation)
        circles_.push_back({*parameter.column, 1 / step, amplitude * std::sqrt((1 - value) / 3)});
    }
    if (role == Role::Period)
      circles_.push_back(
          {*parameter.column, value, amplitude / kernel.values()(p - std::ssize(node.columns))});
  }
}

Matrix Embedding::of(const MatrixView& inputs) const {
  Matrix points(inputs.rows(), inputs.cols() + 2 * std::ssize(circles_));
  points.leftCols(inputs.cols()) = inputs * weights_.asDiagonal();
  Index next = inputs.cols();
  for (const Circle& circle : circles_) {
    const Eigen::ArrayXd angles = inputs.col(circle.column) * (2 * std::numbers::pi / circle.period);
    points.col(next++) = circle.radius * angles.cos();
    points.col(next++) = circle.radius * angles.sin();
  }
  return points;
}

bool Embedding::resembles(const Embedding& other, const Vector& sds) const {
  if (!std::ranges::equal(circles_, other.circles_, {}, &Circle::period, &Circle::period)) return false;
  // Coordinates that hardly count in either may differ by any factor.
  const auto shares = [&](const Embedding& embedding) -> Eigen::ArrayXd {
    Vector spreads(sds.size() + std::ssize(circles_));
    spreads.head(sds.size()) = embedding.weights_.cwiseProduct(sds);
    for (Index i = 0; i < std::ssize(circles_); ++i) spreads(sds.size() + i) = embedding.circles_[i].radius;
    return spreads.normalized().array() + 0.01;
  };
  return (shares(*this) / shares(other)).log().abs().maxCoeff() < 0.2;
}

}  // namespace gausskit
