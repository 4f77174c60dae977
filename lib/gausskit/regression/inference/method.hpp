#pragma once

#include "gausskit/regression/inference/inference.hpp"

namespace gausskit {

/// A way to do the inference. What it makes refers to `data`, which must outlive it.
class Method {
 public:
  virtual ~Method() = default;
  virtual std::string name() const = 0;
  /// The number of neighbours or inducing points, where one is set.
  virtual std::optional<Index> size() const { return std::nullopt; }
  /// "exact", "approximation" or "lower bound".
  virtual std::string likelihood_kind(const Kernel& /*kernel*/) const { return "exact"; }
  /// Throws, quickly, if the method cannot take these rows or this kernel.
  virtual void check(const Observations& data, const Kernel& kernel) const = 0;
  /// The growing numbers of rows on which hyperparameters are learned.
  virtual Indices stages(const Observations& data) const = 0;
  /// The likelihood of `rows` of the rows, drawn at random; of all of them if there are no more.
  virtual std::unique_ptr<Likelihood> likelihood(const Observations& data, Index rows,
                                                 std::uint64_t seed) const = 0;
  /// A likelihood better suited to comparing starts and kernels on that many rows, if there is one.
  virtual std::unique_ptr<Likelihood> likelihood_for_starts(const Observations& /*data*/,
                                                            Index /*rows*/) const {
    return nullptr;
  }
  virtual std::unique_ptr<Posterior> posterior(const Observations& data,
                                               const Hyperparameters& hyperparameters,
                                               const Solution& solution, bool with_variance) const = 0;
};

/// A model of no more rows than this is not worth a second thread.
constexpr Index kFewRows = 256;
/// Unless the user says how many.
constexpr Index kMostInducingPoints = 500;

/// Hyperparameters are learned on at most `learning_rows` rows; default all.
std::shared_ptr<const Method> exact_method(std::optional<Index> learning_rows = std::nullopt);
std::shared_ptr<const Method> vecchia_method(std::optional<Index> neighbours);
std::shared_ptr<const Method> sparse_method(std::optional<Index> inducing);
std::shared_ptr<const Method> state_space_method();
std::shared_ptr<const Method> make_method(const std::string& name, std::optional<Index> size);

// For the methods themselves.

/// At most `rows` rows, in random order; with one seed, fewer are the first of more.
Observations random_rows(const Observations& data, Index rows, std::uint64_t seed);
/// The sizes below `rows`, and `rows` itself unless it is well past the last.
Indices stages_up_to(Index rows, const Indices& sizes);
/// Of a solution by the sparse method, among this many rows. Its weights end with theirs.
Indices inducing_rows(const Solution& solution, Index rows);
/// Throws unless a loaded solution has this many weights.
void require_weights(const Solution& solution, Index count);

}  // namespace gausskit
