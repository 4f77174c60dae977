#include "gausskit/regression/new_rows.hpp"

#include <algorithm>
#include <bit>
#include <unordered_map>

#include "gausskit/base/error.hpp"

namespace gausskit {
namespace {

/// A 64-bit hash stands for each row.
using Keys = std::vector<std::uint64_t>;

void mix_in(Keys& keys, const MatrixView& values) {
  for (Index c = 0; c < values.cols(); ++c) {
    for (Index i = 0; i < values.rows(); ++i) {
      std::uint64_t& key = keys[i];
      key = (key ^ std::bit_cast<std::uint64_t>(values(i, c) + 0.0)) * 0x9E3779B97F4A7C15U;
      key = (key ^ (key >> 32)) * 0xD6E8FEB86659FD93U;
      key ^= key >> 32;
    }
  }
}

void mix_in(Keys& keys, const Dataset& data) {
  keys.resize(data.size(), 1);
  mix_in(keys, data.inputs);
  mix_in(keys, data.targets);
}

/// The most rows at the end of `known` with which `file` begins (Knuth, Morris and Pratt).
Index overlap(const Keys& known, const Keys& file) {
  Keys both = file;
  both.push_back(0);
  both.insert(both.end(), known.begin(), known.end());
  Indices borders(both.size());
  for (size_t i = 1; i < both.size(); ++i) {
    Index length = borders[i - 1];
    while (length > 0 && both[i] != both[length]) length = borders[length - 1];
    borders[i] = length + (both[i] == both[length] ? 1 : 0);
  }
  return borders.back();
}

/// Whether a row without a partner lies between rows that have one.
std::optional<Index> first_gap(const std::vector<bool>& matched) {
  const auto gap = std::find(std::find(matched.begin(), matched.end(), true), matched.end(), false);
  if (std::find(gap, matched.end(), true) == matched.end()) return std::nullopt;
  return gap - matched.begin();
}

/// The share of a row's values that are within `tolerance` sds of those of the known row in the same place.
double likeness(const Dataset& known, const Dataset& file, Index row, const Vector& sds, double tolerance) {
  Vector gaps(sds.size());
  gaps << (known.inputs.row(row) - file.inputs.row(row)).transpose(), known.targets(row) - file.targets(row);
  return (gaps.cwiseAbs().array() <= tolerance * sds.array()).cast<double>().mean();
}

/// Where the file begins like the model's rows, but with the last of them corrected, or all of them rounded.
std::optional<Index> rewritten_row(const Dataset& known, const Dataset& file,
                                   const std::vector<bool>& matched, const std::vector<bool>& old_matched) {
  const Index common = std::min(known.size(), file.size());
  const Index row = std::find(matched.begin(), matched.begin() + common, false) - matched.begin();
  if (row == common || old_matched[row]) return std::nullopt;
  Vector sds(known.inputs.cols() + 1);
  sds << ColumnScales(known.inputs).sd, ColumnScales(known.targets).sd;
  Index rounded = 0;
  for (Index i = 0; i < common; ++i)
    rounded += !matched[i] && likeness(known, file, i, sds, 0.003) == 1 ? 1 : 0;
  const bool corrected = 2 * row >= known.size() &&
                         likeness(known, file, row, sds, 0) >= 1 - 1.01 / static_cast<double>(sds.size());
  return corrected || (common >= 10 && 2 * rounded > common) ? std::optional(row) : std::nullopt;
}

}  // namespace

Indices new_rows(const std::vector<Model>& models, const std::vector<Dataset>& file) {
  Keys old_keys;
  Keys keys;
  for (const Model& model : models) mix_in(old_keys, model.data);
  for (const Dataset& data : file) mix_in(keys, data);
  const Index old_count = std::ssize(old_keys);

  std::unordered_map<std::uint64_t, Indices> places(old_keys.size());
  for (Index i = old_count - 1; i >= 0; --i) places[old_keys[i]].push_back(i);
  std::vector<bool> old_matched(old_keys.size());
  std::vector<bool> matched(keys.size());
  for (size_t i = 0; i < keys.size(); ++i) {
    const auto found = places.find(keys[i]);
    if (found == places.end() || found->second.empty()) continue;
    matched[i] = old_matched[found->second.back()] = true;
    found->second.pop_back();
  }
  const Index matches = std::count(matched.begin(), matched.end(), true);
  Indices rows = first_indices(std::ssize(keys));

  // Where rows often repeat by chance, only a long run in the same order shows that they are the same rows.
  if (20 * (old_count - std::ssize(places)) > old_count) {
    const Index run = overlap(old_keys, keys);
    if (run >= std::min<Index>(old_count, 12)) return {rows.begin() + run, rows.end()};
    if (10 * matches < 9 * old_count) return rows;
    throw Error(
        "the file holds nearly all of the model's rows in another order, and rows like these repeat by "
        "chance, "
        "so it is unclear which are new; keep the earlier rows first, or fit afresh");
  }
  std::optional<Index> changed = first_gap(old_matched) ? first_gap(matched) : std::nullopt;
  if (matches > 0 && !matched[0] && !old_matched[0] && old_matched.back()) changed = 0;
  if (!changed) changed = rewritten_row(models[0].data, file[0], matched, old_matched);
  if (changed) {
    throw Error(
        "the file holds the model's rows, but line {} has changed; --update only adds rows, so fit afresh",
        file[0].lines[*changed]);
  }
  std::erase_if(rows, [&](Index row) { return matched[row]; });
  return rows;
}

}  // namespace gausskit
