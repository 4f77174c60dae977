#include "gausskit/regression/new_rows.hpp"

#include <algorithm>
#include <bit>
#include <unordered_map>

#include "gausskit/base/error.hpp"

namespace gausskit {
namespace {

/// A 64-bit hash stands for each row.
using Keys = std::vector<std::uint64_t>;
/// So many rows do not agree in order by chance.
constexpr Index kTellingRun = 12;
/// Fewer rows cannot show that their noise repeats.
constexpr Index kFewestCompared = 10;
constexpr std::string_view kIfAllNew = "If every row is a new measurement, add --all-new";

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

Keys keys_of(const MatrixView& values) {
  Keys keys(values.rows(), 1);
  mix_in(keys, values);
  return keys;
}

void mix_in(Keys& keys, const Dataset& data) {
  if (keys.empty()) keys = keys_of(data.inputs);
  mix_in(keys, data.targets);
  if (!data.noise_column.empty()) mix_in(keys, data.noise_sds);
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

/// The known row at which the file seems to begin.
Index starting_row(const Dataset& known, const Dataset& file) {
  const Index run = overlap(keys_of(known.inputs), keys_of(file.inputs));
  if (run >= kTellingRun) return known.size() - run;
  const Vector sds = ColumnScales(known.inputs).sd;
  Index nearest = 0;
  ((known.inputs.rowwise() - file.inputs.row(0)) *
   (sds.array() > 0).select(sds.cwiseInverse(), 0).matrix().asDiagonal())
      .rowwise()
      .squaredNorm()
      .minCoeff(&nearest);
  return nearest;
}

/// Whether most rows are the known ones, as they were, rounded or in other units. New measurements at the
/// same inputs would have noise of their own.
bool repeats_the_noise(const Model& model, const Dataset& known, const Dataset& file) {
  const Eigen::ArrayXd before = known.targets.array() - known.targets.mean();
  const Eigen::ArrayXd now = file.targets.array() - file.targets.mean();
  const double factor = now.square().sum() > 0 ? (before * now).sum() / now.square().sum() : 0;
  const Eigen::ArrayXd gaps = (before - factor * now).abs().min((known.targets - file.targets).array().abs());
  Eigen::ArrayXd noise = model.hyperparameters.noise_sd *
                         model.noise_shape_at(known.inputs, known.targets, known.noise_sds).array().sqrt();
  if (model.link == TargetLink::Log) noise *= known.targets.array();
  const double spread = std::sqrt(before.square().mean());
  const Vector sds = ColumnScales(known.inputs).sd;
  Index alike = 0;
  for (Index i = 0; i < known.size(); ++i) {
    const bool same_place =
        ((known.inputs.row(i) - file.inputs.row(i)).transpose().array().abs() <= 0.02 * sds.array()).all();
    alike += same_place && gaps(i) <= std::max(0.2 * std::min(noise(i), spread), 0.003 * spread) ? 1 : 0;
  }
  return 3 * alike > 2 * known.size();
}

/// Where the file begins like a run of the model's rows, but with the last of them corrected, or many
/// rewritten.
std::optional<Index> rewritten_row(const std::vector<Model>& models, const std::vector<Dataset>& file,
                                   const std::vector<bool>& matched, const std::vector<bool>& old_matched) {
  const Dataset& known = models[0].data;
  const Index first = starting_row(known, file[0]);
  const Index common = std::min(known.size() - first, file[0].size());
  const Index row = std::find(matched.begin(), matched.begin() + common, false) - matched.begin();
  if (row == common || old_matched[first + row]) return std::nullopt;
  const Index changes = (known.inputs.row(first + row).array() != file[0].inputs.row(row).array()).count() +
                        (known.targets(first + row) != file[0].targets(row) ? 1 : 0);
  if (2 * row >= known.size() - first && changes <= 1) return row;
  const Indices rows = first_indices(common);
  Indices old_rows = rows;
  for (Index& old_row : old_rows) old_row += first;
  for (size_t t = 0; t < models.size() && common >= kFewestCompared; ++t) {
    // Classes often repeat by chance.
    if (models[t].link == TargetLink::Probit && models.size() > 1) continue;
    if (repeats_the_noise(models[t], models[t].data.subset(old_rows), file[t].subset(rows))) return row;
  }
  return std::nullopt;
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
    if (run >= std::min<Index>(old_count, kTellingRun)) return {rows.begin() + run, rows.end()};
    if (10 * matches < 9 * old_count) return rows;
    throw Error(
        "the file holds nearly all of the model's rows in another order, and rows like these repeat by "
        "chance, so it is unclear which are new; keep the earlier rows first, or fit afresh. {}",
        kIfAllNew);
  }
  std::optional<Index> changed = first_gap(old_matched) ? first_gap(matched) : std::nullopt;
  if (matches > 0 && !matched[0] && !old_matched[0] && old_matched.back()) changed = 0;
  if (!changed) changed = rewritten_row(models, file, matched, old_matched);
  if (changed) {
    throw Error(
        "the file holds the model's rows, but line {} has changed; --update only adds rows, so fit afresh. "
        "{}",
        file[0].lines[*changed], kIfAllNew);
  }
  std::erase_if(rows, [&](Index row) { return matched[row]; });
  return rows;
}

}  // namespace gausskit
