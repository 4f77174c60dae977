#include "gausskit/regression/kernels/input_slope.hpp"

#include <algorithm>
#include <cmath>

namespace gausskit {

InputSlope::InputSlope(const Kernel& kernel, Index column, Index columns)
    : kernel_(kernel), column_(column), moved_(2 * columns) {
  for_each_term(kernel.root(), [&](const KernelNode& term) {
    for (Index p = term.first; p < term.last && term.type->has_derivative; ++p) {
      const KernelParameter& parameter = kernel.parameters()[p];
      if (parameter.column != column) continue;
      if (is_distance(parameter.type->role)) scales_.push_back(p);
      if (parameter.type->role == Role::Slope) lines_.emplace_back(p, p + std::ssize(term.columns));
    }
  });
}

void InputSlope::covariances(std::span<const PackPair> pairs, Pack* values) {
  const Index stride = kernel_.parameter_count();
  derivatives_.resize(pairs.size() * stride);
  kernel_.evaluate(pairs, values, derivatives_.data());
  for (Index i = 0; i < std::ssize(pairs); ++i) {
    const Pack* by = &derivatives_[i * stride];
    const Pack x = pairs[i].left[column_];
    const Pack d = x - pairs[i].right[column_];
    Pack sum = 0;
    for (const Index p : scales_) sum -= by[p];
    values[i] = xsimd::select(d == Pack(0), Pack(0), sum / d);
    for (const auto& [sd, offset] : lines_) {
      const Pack arm = x - kernel_.values()(offset);
      values[i] += xsimd::select(arm == Pack(0), -by[offset], by[sd] / (2 * arm));
    }
  }
}

Pack InputSlope::variance(const Pack* point) {
  // A difference of the exact first derivative. It is central, so that the kink of a rough factor cancels.
  const double scale = shortest_scale(kernel_, column_);
  const Pack x = point[column_];
  const Pack step =
      std::isinf(scale) ? 1 + xsimd::abs(x) : xsimd::max(Pack(1e-8 * scale), 1e-15 * xsimd::abs(x));
  Pack* const ahead = moved_.data();
  Pack* const behind = ahead + moved_.size() / 2;
  for (Pack* const moved : {ahead, behind}) std::copy_n(point, moved_.size() / 2, moved);
  ahead[column_] += step;
  behind[column_] -= ahead[column_] - x;
  const std::array<PackPair, 2> pairs = {{{point, ahead}, {point, behind}}};
  std::array<Pack, 2> slopes;
  covariances(pairs, slopes.data());
  return (slopes[0] - slopes[1]) / (ahead[column_] - behind[column_]);
}

Texture texture_along(const KernelNode& node, Index column) {
  if (node.op == KernelOperator::Term) {
    const bool acts = node.type->domain == Domain::Numbers && std::ranges::count(node.columns, column) > 0;
    return {acts && node.type->has_derivative, acts && !node.type->has_derivative};
  }
  Texture all;
  for (const KernelNode& child : node.children) {
    const Texture part = texture_along(child, column);
    if (node.op == KernelOperator::Product && part.rough && !part.smooth) return part;
    all = {all.smooth || part.smooth, all.rough || part.rough};
  }
  return all;
}

double shortest_scale(const Kernel& kernel, Index column) {
  double shortest = HUGE_VAL;
  for (Index p = 0; p < kernel.parameter_count(); ++p) {
    const KernelParameter& parameter = kernel.parameters()[p];
    if (parameter.column == column && is_distance(parameter.type->role))
      shortest = std::min(shortest, kernel.values()(p));
  }
  return shortest;
}

}  // namespace gausskit
