#include "gausskit/gaussian/kalman.hpp"

#include <algorithm>
#include <array>

namespace gausskit {

class KalmanSmoother::Transition {
 public:
  explicit Transition(const std::vector<Mode>& modes) : modes_(modes), blocks_(modes.size()) {
    for (const Mode& mode : modes) {
      processes_.emplace_back(mode.order, mode.decay);
      size_ += mode.size();
    }
  }

  void set(double dt) {
    if (dt == dt_) return;
    dt_ = dt;
    for (size_t m = 0; m < modes_.size(); ++m) {
      const Mode& mode = modes_[m];
      const Index n = mode.order;
      const GaussMarkov::Square phi = processes_[m].transition(dt);
      const std::complex<double> turn =
          mode.damping + mode.roughness == 0 && mode.frequency == 0
              ? 1
              : std::exp(-dt * std::complex(mode.damping + mode.roughness, mode.frequency));
      for (Index j = 0; j < n; ++j) {
        for (Index i = 0; i < n; ++i) {
          blocks_[m](i, j) = blocks_[m](n + i, n + j) = turn.real() * phi(i, j);
          blocks_[m](n + i, j) = turn.imag() * phi(i, j);
          blocks_[m](i, n + j) = -turn.imag() * phi(i, j);
        }
      }
    }
  }

  /// x <- Φ x, or Φᵀ x, for `count` vectors `apart` apart whose entries are `step` apart.
  template <bool transposed>
  void apply(double* x, Index count, Index apart, Index step) const {
    for (size_t m = 0; m < modes_.size(); ++m) {
      const Index n = modes_[m].size();
      (n == 1   ? multiply<1, transposed>
       : n == 2 ? multiply<2, transposed>
       : n == 3 ? multiply<3, transposed>
       : n == 4 ? multiply<4, transposed>
                : multiply<6, transposed>)(blocks_[m], x, count, apart, step);
      x += n * step;
    }
  }

  /// [S, X] <- [Φ S Φᵀ, Φ X], or the same with Φᵀ.
  template <bool transposed>
  void move(Matrix& state) const {
    apply<transposed>(state.data(), state.cols(), size_, 1);
    apply<transposed>(state.data(), size_, 1, size_);
  }

 private:
  using Block = Eigen::Matrix<double, 2 * GaussMarkov::kMostOrder, 2 * GaussMarkov::kMostOrder>;

  template <int n, bool transposed>
  static void multiply(const Block& block, double* x, Index count, Index apart, Index step) {
    Eigen::Matrix<double, n, n> phi = block.topLeftCorner<n, n>();
    if (transposed) phi.transposeInPlace();
    for (Index v = 0; v < count; ++v) {
      Eigen::Map<Eigen::Matrix<double, n, 1>, 0, Eigen::InnerStride<>> vector(x + v * apart,
                                                                              Eigen::InnerStride<>(step));
      vector = phi.lazyProduct(Eigen::Matrix<double, n, 1>(vector));
    }
  }

  const std::vector<Mode>& modes_;
  std::vector<GaussMarkov> processes_;
  std::vector<Block> blocks_;
  Index size_ = 0;
  double dt_ = -1;
};

namespace {

// States are so small that plain loops beat Eigen's, which first look for aligned packets.
double dot(const double* a, const double* b, Index size) { return std::inner_product(a, a + size, b, 0.0); }

void add_scaled(double* target, const double* source, double factor, Index size) {
  for (Index i = 0; i < size; ++i) target[i] += factor * source[i];
}

}  // namespace

KalmanSmoother::KalmanSmoother(const std::vector<Mode>& modes) : modes_(modes) {
  for (const Mode& mode : modes) size_ += mode.size();
  observer_ = stationary_ = slope_observer_ = slope_stationary_ = Vector::Zero(size_);
  Index first = 0;
  for (const Mode& mode : modes) {
    const Vector column =
        mode.order == 1 ? Vector::Ones(1) : Vector(GaussMarkov(mode.order, mode.decay).stationary().col(0));
    observer_(first) = 1;
    stationary_.segment(first, mode.order) = mode.weight.real() / column(0) * column;
    if (mode.frequency != 0)
      stationary_.segment(first + mode.order, mode.order) = mode.weight.imag() / column(0) * column;
    // With Φ(dt) = exp(F dt), the slope is observer · F state, and its covariance with the state -F
    // stationary.
    Matrix drift = -mode.damping * Matrix::Identity(mode.size(), mode.size());
    for (Index at = 0; at < mode.size(); at += mode.order)
      drift.block(at, at, mode.order, mode.order) += GaussMarkov(mode.order, mode.decay).drift();
    if (mode.frequency != 0) {
      drift.diagonal(mode.order).array() += mode.frequency;
      drift.diagonal(-mode.order).array() -= mode.frequency;
    }
    slope_observer_.segment(first, mode.size()) = drift.row(0);
    slope_stationary_.segment(first, mode.size()) = -drift * stationary_.segment(first, mode.size());
    first += mode.size();
  }
}

KalmanSmoother::Innovations KalmanSmoother::run_filter(const Vector& times, const Vector& noise,
                                                       const Matrix& values, bool keep) {
  const Index n = times.size();
  const Index s = size_;
  Innovations result{values, Vector(n)};
  Matrix state = Matrix::Zero(s, s + values.cols());
  if (keep) {
    filtered_.resize(state.size(), n);
    gains_.resize(s, n);
  }
  Transition transition(modes_);
  Vector cross(s);
  for (Index k = 0; k < n; ++k) {
    transition.set(k == 0 ? 0 : times(k) - times(k - 1));
    transition.move<false>(state);
    for (Index j = 0; j < s; ++j) cross(j) = stationary_(j) + dot(&state(0, j), observer_.data(), s);
    result.variances(k) = dot(cross.data(), observer_.data(), s) + noise(k);
    const double precision = 1 / result.variances(k);
    for (Index j = 0; j < s; ++j) add_scaled(&state(0, j), cross.data(), -precision * cross(j), s);
    for (Index c = 0; c < values.cols(); ++c) {
      result.values(k, c) -= dot(&state(0, s + c), observer_.data(), s);
      add_scaled(&state(0, s + c), cross.data(), precision * result.values(k, c), s);
    }
    if (!keep) continue;
    std::copy_n(state.data(), state.size(), &filtered_(0, k));
    gains_.col(k) = precision * cross;
  }
  return result;
}

KalmanSmoother::Solved KalmanSmoother::smooth(const Vector& times, const Vector& noise,
                                              const Matrix& values) {
  const Index s = size_;
  Innovations innovations = run_filter(times, noise, values, true);
  Solved solved{std::move(innovations.values), innovations.variances.cwiseInverse()};
  times_ = times;
  adjoints_.resizeLike(filtered_);
  Matrix adjoint = Matrix::Zero(s, s + values.cols());
  Transition transition(modes_);
  Vector pulled(s);
  for (Index k = times.size() - 1; k >= 0; --k) {
    const double* gain = &gains_(0, k);
    for (Index c = 0; c < values.cols(); ++c) {
      solved.values(k, c) = solved.values(k, c) * solved.diagonal(k) - dot(gain, &adjoint(0, s + c), s);
      add_scaled(&adjoint(0, s + c), observer_.data(), solved.values(k, c), s);
    }
    for (Index j = 0; j < s; ++j) pulled(j) = dot(&adjoint(0, j), gain, s);
    solved.diagonal(k) += dot(pulled.data(), gain, s);
    for (Index j = 0; j < s; ++j) {
      add_scaled(&adjoint(0, j), observer_.data(), solved.diagonal(k) * observer_(j) - pulled(j), s);
      add_scaled(&adjoint(0, j), pulled.data(), -observer_(j), s);
    }
    std::copy_n(adjoint.data(), adjoint.size(), &adjoints_(0, k));
    transition.set(k == 0 ? 0 : times(k) - times(k - 1));
    transition.move<true>(adjoint);
  }
  gains_.resize(0, 0);
  return solved;
}

Matrix KalmanSmoother::at(const Vector& times, bool slope) const {
  const double* const observer = (slope ? slope_observer_ : observer_).data();
  const Vector& stationary = slope ? slope_stationary_ : stationary_;
  const Index s = size_;
  const Index columns = filtered_.rows() / s - s;
  Matrix result(times.size(), columns + 1);
  Matrix state(s, s + columns);
  Transition transition(modes_);
  Vector cross(s);
  for (Index i = 0; i < times.size(); ++i) {
    const Index next = std::upper_bound(times_.begin(), times_.end(), times(i)) - times_.begin();
    state.setZero();
    if (next > 0) {
      std::copy_n(&filtered_(0, next - 1), state.size(), state.data());
      transition.set(times(i) - times_(next - 1));
      transition.move<false>(state);
    }
    for (Index j = 0; j < s; ++j) cross(j) = stationary(j) + dot(&state(0, j), observer, s);
    for (Index c = 0; c < columns; ++c) result(i, c) = dot(&state(0, s + c), observer, s);
    result(i, columns) = dot(cross.data(), observer, s);
    if (next == times_.size()) continue;
    transition.set(times_(next) - times(i));
    transition.apply<false>(cross.data(), 1, s, 1);
    for (Index c = 0; c < columns; ++c) result(i, c) += dot(&adjoints_((s + c) * s, next), cross.data(), s);
    for (Index j = 0; j < s; ++j)
      result(i, columns) -= cross(j) * dot(&adjoints_(j * s, next), cross.data(), s);
  }
  return result;
}

}  // namespace gausskit
