#include "gausskit/regression/inference/contraction.hpp"

namespace gausskit {

Contraction::Contraction(const Kernel& kernel, const MatrixView& own, const Vector& own_vector)
    : count_(own.rows()),
      strip_(kernel, own, true),
      own_vector_(Vector::Zero(strip_.group_count() * kLanes)),
      column_(own_vector_),
      products_(Matrix::Zero(column_.size(), kernel.parameter_count())),
      traces_(kernel.parameter_count(), Pack(0)) {
  own_vector_.head(count_) = own_vector;
}

void Contraction::add(const MatrixView& others, const MatrixView& weights, const Vector& other_vector,
                      MatrixRef mirrored) {
  const Index groups = strip_.group_count();
  const double* const column = column_.data();
  const double* const own = own_vector_.data();
  for (Index j = 0; j < others.rows(); ++j) {
    strip_.evaluate(others, j);
    column_.head(count_) = weights.col(j);
    const Pack factor = other_vector(j);
    for (Index p = 0; p < products_.cols(); ++p) {
      Pack trace = 0;
      Pack sum = 0;
      double* const products = &products_(0, p);
      for (Index g = 0; g < groups; ++g) {
        const Pack derivative = strip_.derivative(g, p);
        trace += derivative * Pack::load_aligned(column + g * kLanes);
        sum += derivative * Pack::load_aligned(own + g * kLanes);
        (Pack::load_aligned(products + g * kLanes) + derivative * factor)
            .store_aligned(products + g * kLanes);
      }
      traces_[p] += trace;
      mirrored(j, p) = lane_sum(sum);
    }
  }
}

Vector Contraction::traces() const {
  return Vector::NullaryExpr(products_.cols(), [&](Index p) { return lane_sum(traces_[p]); });
}

}  // namespace gausskit
