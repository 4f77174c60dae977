#include "gausskit/planning/timing.hpp"

#include <algorithm>
#include <array>

#include "gausskit/base/error.hpp"
#include "gausskit/base/limits.hpp"

namespace gausskit {
namespace {

/// Keeps rounding on the safe side of a limit.
constexpr double kSafety = 1 - 1e-9;

/// With x = (ds/dt)² linear over a piece of width w, the acceleration q' (x₁ - x₀) / (2 w) + q'' x is a
/// polynomial, which lies between its Bézier coefficients. Each of those is α x₀ + β x₁, so each limit is
/// a few rows |α x₀ + β x₁| ≤ 1.
struct PieceRows {
  /// One column per piece.
  Eigen::ArrayXXd alpha, beta;
  /// Per piece, the largest x that may hold throughout it.
  Vector caps;
};

/// The maps from a segment's control points to those of q' on each piece, stacked.
Matrix piece_slopes(Index degree, Index pieces) {
  const Index n = degree - 1;
  Matrix maps(degree + 1, pieces * degree);
  for (Index piece = 0; piece < pieces; ++piece) {
    for (Index k = 0; k <= n; ++k) {
      // The blossom at n - k times the piece's start and k times its end.
      std::array<double, SplinePath::kMostDegree + 2> weights = {0, 1};
      for (Index level = 0; level < n; ++level) {
        const double t = static_cast<double>(piece + (level < k ? 1 : 0)) / static_cast<double>(pieces);
        for (Index i = level + 2; i > 0; --i) weights[i] = (1 - t) * weights[i] + t * weights[i - 1];
      }
      for (Index i = 0; i <= degree; ++i)
        maps(i, piece * degree + k) = static_cast<double>(degree) * (weights[i] - weights[i + 1]);
    }
  }
  return maps;
}

PieceRows piece_rows(const SplinePath& path, const TimingRequest& request, Index per_segment) {
  const Index d = path.controls.rows();
  const Index n = path.degree - 1;
  const Index pieces = per_segment * path.segments();
  const Matrix maps = piece_slopes(path.degree, per_segment);
  const Eigen::ArrayXd by_acceleration =
      static_cast<double>(per_segment) / (kSafety * request.acceleration_limits.array());
  const Eigen::ArrayXd by_velocity = 1 / (kSafety * request.velocity_limits.array());
  PieceRows rows{Eigen::ArrayXXd(d * (n + 1), pieces), Eigen::ArrayXXd(d * (n + 1), pieces), Vector(pieces)};
  Matrix slopes(maps.cols(), d);
  for (Index piece = 0; piece < pieces; ++piece) {
    if (piece % per_segment == 0)
      slopes = maps.transpose().lazyProduct(
          Matrix(path.segment(piece / per_segment).colwise() - path.segment(piece / per_segment).col(0))
              .transpose());
    double fastest = 0;
    double sharpest = 1e-200;
    for (Index j = 0; j < d; ++j) {
      const double* slope = &slopes((piece % per_segment) * path.degree, j);
      for (Index k = 0; k <= n; ++k) {
        const double ahead = k < n ? static_cast<double>(n - k) * (slope[k + 1] - slope[k]) : 0;
        const double behind = k > 0 ? static_cast<double>(k) * (slope[k] - slope[k - 1]) : 0;
        rows.alpha(j * (n + 1) + k, piece) = (ahead - 0.5 * slope[k]) * by_acceleration(j);
        rows.beta(j * (n + 1) + k, piece) = (behind + 0.5 * slope[k]) * by_acceleration(j);
        fastest = std::max(fastest, std::abs(slope[k]) * by_velocity(j));
        sharpest = std::max(sharpest, std::abs(ahead + behind) * by_acceleration(j));
      }
    }
    rows.caps(piece) = std::min(1 / std::max(sharpest, fastest * fastest),
                                std::pow(request.most_rate.value_or(HUGE_VAL), 2));
  }
  return rows;
}

/// The largest x at one end of a piece, given x at the other. Under the caps, rows whose two
/// coefficients share a sign hold by themselves, and the others only ever ask for the larger x to be lower.
template <class Column>
double largest_rate(const Column& own, const Column& other, double other_rate) {
  return 1 / std::max((own.abs() / (1 + other.abs() * other_rate)).maxCoeff(), 1e-200);
}

/// From x at evenly spaced s.
Timing with_times(const Vector& squared_rates, Index segments) {
  const double width = static_cast<double>(segments) / static_cast<double>(squared_rates.size() - 1);
  const Vector rates = squared_rates.cwiseSqrt();
  Timing timing{{}, 0};
  timing.pieces.reserve(rates.size() - 1);
  for (Index i = 0; i + 1 < rates.size(); ++i) {
    timing.pieces.push_back({timing.duration, width * static_cast<double>(i), rates(i),
                             (squared_rates(i + 1) - squared_rates(i)) / (2 * width)});
    timing.duration += 2 * width / (rates(i) + rates(i + 1));
  }
  return timing;
}

}  // namespace

std::optional<Timing> time_path(const SplinePath& path, const TimingRequest& request, double* shortest) {
  const Index segments = path.segments();
  // A long cruise needs finer pieces, or it would take a whole one to get up to speed.
  const Index last = path.controls.cols() - 1;
  const Eigen::ArrayXd travel =
      (path.controls.rightCols(last) - path.controls.leftCols(last)).cwiseAbs().rowwise().sum();
  const double cruise =
      (travel * request.acceleration_limits.array() / request.velocity_limits.array().square()).maxCoeff();
  const PieceRows rows = piece_rows(
      path, request,
      std::max<Index>(
          block_count(static_cast<Index>(std::clamp(20 * std::sqrt(cruise) + 2 * cruise, 64.0, 4096.0)),
                      segments),
          4));
  const Index pieces = rows.caps.size();
  const auto uniform = [&](double squared_rate) {
    return with_times(Vector::Constant(2, squared_rate), segments);
  };
  const auto exact = [&](Timing timing) {
    timing.duration = *request.duration;
    return timing;
  };
  const double steady = rows.caps.minCoeff();
  const double first = request.first_rate ? *request.first_rate * *request.first_rate : 0;
  const double allowance = 1 + 4e-9;  // A start may be exactly at a limit.
  if (shortest != nullptr) *shortest = uniform(steady).duration;
  if (request.duration && (request.uniform || !request.most_rate)) {
    const double wanted = std::pow(static_cast<double>(segments) / *request.duration, 2);
    if (wanted <= steady * allowance && (!request.first_rate || std::abs(first / wanted - 1) < 1e-9))
      return exact(uniform(wanted));
    if (request.uniform) return std::nullopt;
  }
  if (request.uniform)
    return first <= steady * allowance ? std::optional(uniform(request.first_rate ? first : steady))
                                       : std::nullopt;

  Vector x(pieces + 1);
  x(pieces) = request.most_rate ? 0 : rows.caps(pieces - 1);
  for (Index i = pieces - 1; i >= 0; --i) {
    x(i) = std::min({rows.caps(i), rows.caps(std::max<Index>(i - 1, 0)),
                     largest_rate(rows.alpha.col(i), rows.beta.col(i), x(i + 1))});
  }
  if (first > x(0) * allowance) return std::nullopt;
  if (request.first_rate || request.most_rate) x(0) = first;
  for (Index i = 0; i < pieces; ++i)
    x(i + 1) = std::min(x(i + 1), largest_rate(rows.beta.col(i), rows.alpha.col(i), x(i)));
  Timing fastest = with_times(x, segments);
  if (shortest != nullptr) *shortest = fastest.duration;
  if (!request.duration) return fastest;
  if (*request.duration < fastest.duration) return std::nullopt;
  if (!request.first_rate)
    return exact(with_times(x * std::pow(fastest.duration / *request.duration, 2), segments));
  // The limits are convex in x, so every blend with the steady first rate keeps them too.
  if (first > steady * allowance || uniform(first).duration < *request.duration) return std::nullopt;
  const auto blend = [&](double share) {
    return with_times(share * x.array() + (1 - share) * first, segments);
  };
  double share = 0.5;
  for (double step = 0.25; step > 1e-16; step /= 2)
    share += blend(share).duration > *request.duration ? step : -step;
  return exact(blend(share));
}

double TimedPath::at(double time, Matrix& state) const {
  const Timing::Piece& piece = *(std::ranges::upper_bound(timing.pieces, time, {}, &Timing::Piece::time) - 1);
  const double elapsed = time - piece.time;
  const double push = piece.push;
  double rate = piece.rate + push * elapsed;
  if (rate < 1e-9 * piece.rate) rate = 0;  // Where it stops, but for rounding.
  const auto end = static_cast<double>(path.segments());
  const double s =
      time >= timing.duration ? end : std::min(piece.s + elapsed * (rate - 0.5 * push * elapsed), end);
  path.expand(s, state);
  state.col(2) = 2 * rate * rate * state.col(2) + push * state.col(1);
  state.col(1) *= rate;
  return s;
}

double TimedPath::time_of_knot(double s) const {
  const auto piece = std::ranges::lower_bound(timing.pieces, s, {}, &Timing::Piece::s);
  return piece == timing.pieces.end() ? timing.duration : piece->time;
}

TimedPath TimedPath::followed_by(const TimedPath& next) const {
  TimedPath both = *this;
  both.path.controls.conservativeResize(Eigen::NoChange,
                                        path.controls.cols() + next.path.controls.cols() - 1);
  both.path.controls.rightCols(next.path.controls.cols()) = next.path.controls;
  for (const Timing::Piece& piece : next.timing.pieces) {
    both.timing.pieces.push_back({piece.time + timing.duration,
                                  piece.s + static_cast<double>(path.segments()), piece.rate, piece.push});
  }
  both.timing.duration += next.timing.duration;
  return both;
}

Vector TimedPath::row_times(double rate) const {
  const double duration = timing.duration;
  if (!(duration * rate < limits::trajectory_rows)) {
    throw Error("a trajectory of {:.4g} s has more rows than the limit of {}; lower --rate", duration,
                limits::trajectory_rows);
  }
  // A row just before the last would make differences meaningless.
  const auto count = std::max<Index>(static_cast<Index>(std::ceil(duration * rate - 1e-3)), 1);
  return Vector::NullaryExpr(count + 1,
                             [&](Index i) { return i < count ? static_cast<double>(i) / rate : duration; });
}

}  // namespace gausskit
