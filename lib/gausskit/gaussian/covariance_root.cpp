#include "gausskit/gaussian/covariance_root.hpp"

#include <cmath>
#include <limits>

#include "gausskit/gaussian/cholesky.hpp"

namespace gausskit {
namespace {

constexpr double kRounding = 64 * std::numeric_limits<double>::epsilon();

CovarianceRoot pivoted_root(const Matrix& covariance, const Vector& scale) {
  const Index n = covariance.rows();
  const Vector weight = (scale.array() > 0).select(scale.cwiseInverse(), 0);
  Vector remaining = covariance.diagonal();
  CovarianceRoot result{Matrix(n, n), {}};
  Matrix& root = result.root;
  // Whole panels of finished columns are subtracted at once, which keeps the work in matrix products.
  Matrix rest = covariance;
  Index subtracted = 0;
  Index rank = 0;
  for (Index pivot = 0; rank < n && remaining.cwiseProduct(weight).maxCoeff(&pivot) > kRounding; ++rank) {
    if (rank - subtracted == kTile) {
      add_gram(rest, root.middleCols(subtracted, kTile), -1);
      subtracted = rank;
    }
    auto column = root.col(rank);
    column.head(pivot) = rest.row(pivot).head(pivot).transpose();
    column.tail(n - pivot) = rest.col(pivot).tail(n - pivot);
    const auto panel = root.middleCols(subtracted, rank - subtracted);
    column.noalias() -= panel * panel.row(pivot).transpose();
    const double sd = std::sqrt(remaining(pivot));
    column /= sd;
    for (const Index earlier : result.pivots) column(earlier) = 0;
    column(pivot) = sd;
    remaining -= column.cwiseAbs2();
    remaining(pivot) = 0;
    result.pivots.push_back(pivot);
  }
  root.conservativeResize(n, rank);
  return result;
}

}  // namespace

Matrix CovarianceRoot::whiten(const MatrixView& deviations) const {
  Matrix rows = deviations(pivots, Eigen::all).transpose();
  solve_rows(root(pivots, Eigen::all), rows);
  return rows.transpose();
}

CovarianceRoot covariance_root(const Matrix& covariance, const Vector& scale) {
  // Without pivoting it is several times faster, and as good while no pivot comes near rounding.
  Matrix factor = covariance;
  if (factorize(factor) && (factor.diagonal().array().square() > 1e-8 * scale.array()).all()) {
    factor.triangularView<Eigen::StrictlyUpper>().setZero();
    return {std::move(factor), first_indices(covariance.rows())};
  }
  factor.resize(0, 0);
  return pivoted_root(covariance, scale);
}

CovarianceRoot covariance_root(const Matrix& covariance) {
  return covariance_root(covariance, covariance.diagonal());
}

}  // namespace gausskit
