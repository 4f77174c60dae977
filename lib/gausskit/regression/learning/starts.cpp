#include "gausskit/regression/learning/starts.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "gausskit/base/random.hpp"
#include "gausskit/base/statistics.hpp"
#include "gausskit/regression/learning/periodogram.hpp"

namespace gausskit {
namespace {

bool is_open(const Variable& variable, Role role) { return variable.role == role && !variable.started; }

/// One point per rank of candidate period; just the origin where no period is open.
std::vector<Vector> period_starts(const ParameterSpace& space, const Observations& data,
                                  const DataScales& scales) {
  std::vector<Vector> starts = {space.origin()};
  std::map<Index, Index> earlier_terms;
  for (Index v = 0; v < space.size(); ++v) {
    const Variable& variable = space.variables()[v];
    if (!is_open(variable, Role::Period)) continue;
    const Index column = *space.parameter(variable).column;
    const std::vector<double> periods = candidate_periods(data.inputs.col(column), scales.residuals);
    starts.resize(std::max(starts.size(), periods.size()), Vector(starts[0]));
    const Index skipped = earlier_terms[column]++;
    for (size_t rank = 0; rank < starts.size(); ++rank) {
      starts[rank](v) = std::log(periods[(rank + skipped) % periods.size()] / variable.typical);
    }
  }
  return starts;
}

/// Shortens the open lengths by e^shortening. Each further length of a column starts shorter still,
/// since terms that start equal stay equal.
Vector with_lengths(const ParameterSpace& space, Vector point, double shortening) {
  std::map<Index, double> earlier_terms;
  for (Index v = 0; v < space.size(); ++v) {
    const Variable& variable = space.variables()[v];
    if (is_open(variable, Role::Length))
      point(v) = -shortening - 1.5 * earlier_terms[*space.parameter(variable).column]++;
  }
  return point;
}

/// Steps from the typical lengths down to about the distance between neighbouring rows.
std::vector<double> shortenings_of(const ParameterSpace& space, const Observations& data,
                                   const DataScales& scales) {
  std::set<Index> columns;
  for (const Variable& variable : space.variables()) {
    if (is_open(variable, Role::Length)) columns.insert(*space.parameter(variable).column);
  }
  std::vector<double> shortenings = {0};
  if (columns.empty()) return shortenings;
  // Clusters far apart, or one stray value, make a column's sd far larger than what its rows cover.
  double emptiness = 0;
  for (const Index c : columns) {
    const auto [gap, count] = gap_quantile(data.inputs.col(c), 0.7);
    if (count > 0)
      emptiness = std::max(emptiness, std::log(scales.columns.sd(c) / (gap * static_cast<double>(count))));
  }
  const double most =
      emptiness + std::log(static_cast<double>(data.size())) / static_cast<double>(columns.size());
  while (shortenings.back() < std::max(most - 1.5, 0.5)) shortenings.push_back(shortenings.back() + 1.1);
  return shortenings;
}

}  // namespace

std::vector<std::vector<Vector>> start_families(const ParameterSpace& space, const Observations& data,
                                                const DataScales& scales) {
  const auto& variables = space.variables();
  const std::vector<double> shortenings = shortenings_of(space, data, scales);
  const std::vector<Vector> by_period = period_starts(space, data, scales);
  std::vector<std::vector<Vector>> families;
  for (const Vector& origin : by_period) {
    for (const double shortening : shortenings) {
      if (by_period.size() == 1 || shortening == 0) families.emplace_back();
      Vector point = with_lengths(space, origin, shortening);
      families.back().push_back(point);
      if (variables.empty() || !space.is_noise(variables.back())) continue;
      for (const double noise : {-1.8, 0.8}) {
        point(space.size() - 1) = noise;
        families.back().push_back(point);
      }
    }
  }
  return families;
}

std::vector<Vector> detail_starts(const ParameterSpace& space, const Vector& best, const Observations& data,
                                  const DataScales& scales) {
  const auto& variables = space.variables();
  if (variables.empty() || !space.is_noise(variables.back())) return {};
  // The last term with an open amplitude and open lengths, unless it is the first.
  Index amplitude = space.size() - 2;
  while (amplitude > 0 &&
         !(is_open(variables[amplitude], Role::Amplitude) && is_open(variables[amplitude + 1], Role::Length)))
    --amplitude;
  if (amplitude <= 0) return {};
  Vector point = best;
  point(amplitude) =
      best(space.size() - 1) + std::log(variables.back().typical / variables[amplitude].typical);
  point(space.size() - 1) -= 1;
  std::vector<Vector> starts;
  for (const double shortening : shortenings_of(space, data, scales)) {
    for (Index v = amplitude + 1; is_open(variables[v], Role::Length); ++v) point(v) = -shortening;
    starts.push_back(point);
  }
  return starts;
}

std::vector<Vector> new_term_starts(const ParameterSpace& space, double noise_sd, double row_noise_sd,
                                    const Observations& data, const DataScales& scales) {
  std::vector<Vector> starts;
  const std::vector<double> shortenings = shortenings_of(space, data, scales);
  for (size_t i = 0; i < shortenings.size(); ++i) {
    // Only a long term can be large and leave the others as they are.
    for (const double size : {row_noise_sd / scales.spread, i == 0 ? 1.0 : 0.0}) {
      if (size == 0) continue;
      Vector& point = starts.emplace_back(with_lengths(space, space.origin(), shortenings[i]));
      for (Index v = 0; v < space.size(); ++v) {
        const Variable& variable = space.variables()[v];
        if (is_open(variable, Role::Amplitude) || is_open(variable, Role::Slope))
          point(v) = std::log(space.is_noise(variable) ? 0.8 * noise_sd / variable.typical : size);
      }
    }
  }
  if (starts.empty()) starts.push_back(space.origin());
  return starts;
}

Vector random_start(const ParameterSpace& space, const Vector& best, std::uint64_t seed, Index restart) {
  Random random(seed, 1 + restart);
  // Alternately round the typical values, for distant optima, and round the best, for its neighbours.
  Vector point = restart % 2 == 0 ? Vector::Zero(space.size()) : Vector(best.cwiseMin(3).cwiseMax(-6));
  point += 1.2 * random.normals(space.size());
  for (Index v = 0; v < space.size(); ++v) {
    if (space.variables()[v].role == Role::Period) point(v) = best(v);
  }
  return point;
}

}  // namespace gausskit
