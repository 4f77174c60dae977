#include "gausskit/regression/copies.hpp"

#include <algorithm>
#include <span>

#include "gausskit/base/error.hpp"
#include "gausskit/base/statistics.hpp"

namespace gausskit {
namespace {

constexpr Index kFewValues = 12;

/// Calls `visit` with each run of two or more rows that have the same inputs, sorted by target.
template <class Visit>
void for_each_repeated_input(const Dataset& data, const Visit& visit) {
  // Sorting on the first input, kept beside the row, settles most comparisons within the cache.
  std::vector<std::pair<double, Index>> keys;
  for (Index i = 0; i < data.size(); ++i) keys.emplace_back(data.inputs(i, 0), i);
  std::ranges::sort(keys, [&](const auto& left, const auto& right) {
    if (left.first != right.first) return left.first < right.first;
    const Index a = left.second;
    const Index b = right.second;
    for (Index c = 1; c < data.inputs.cols(); ++c) {
      if (data.inputs(a, c) != data.inputs(b, c)) return data.inputs(a, c) < data.inputs(b, c);
    }
    return std::pair(data.targets(a), a) < std::pair(data.targets(b), b);
  });
  Indices run;
  for (auto first = keys.begin(); first != keys.end();) {
    run.assign(1, first->second);
    const double key = first->first;
    while (++first != keys.end() && first->first == key &&
           data.inputs.row(first->second) == data.inputs.row(run[0])) {
      run.push_back(first->second);
    }
    if (run.size() > 1) visit(run);
  }
}

}  // namespace

Indices original_rows(const Dataset& data) {
  Indices originals = first_indices(data.size());
  bool scatters = false;
  for_each_repeated_input(data, [&](const Indices& run) {
    scatters = scatters || data.targets(run.front()) != data.targets(run.back());
    Index copies = std::ssize(run);
    for (Index i = 1; i < std::ssize(run); ++i) {
      if (data.targets(run[i]) != data.targets(run[i - 1])) copies = std::gcd(copies, i);
    }
    for (Index i = 0; i < std::ssize(run); ++i) originals[run[i]] = run[i - i % copies];
  });
  return scatters && gap_quantile(data.targets, 0).second < kFewValues ? first_indices(data.size())
                                                                       : originals;
}

Indices distinct_rows(const Indices& originals) {
  Indices rows = first_indices(std::ssize(originals));
  std::erase_if(rows, [&](Index row) { return originals[row] != row; });
  return rows;
}

void require_interpolable(const Dataset& data) {
  for_each_repeated_input(data, [&](const Indices& run) {
    const auto [a, b] = std::minmax(run.front(), run.back());
    if (data.targets(a) == data.targets(b)) return;
    throw Error(
        "lines {} and {} have the same inputs but {} is {} and {}, so no curve passes through both; "
        "leave out --noise-sd 0 or one of the rows",
        data.lines[a], data.lines[b], data.target.name, data.targets(a), data.targets(b));
  });
}

}  // namespace gausskit
