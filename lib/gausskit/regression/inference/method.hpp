#pragma once

#include "gausskit/regression/inference/inference.hpp"

namespace gausskit {

/// A way to do the inference. What it makes refers to `data`, which must outlive it.
class Method {
 public:
  virtual ~Method() = default;
  virtual std::string name() const = 0;
  /// Throws, quickly, if the method cannot take this many rows.
  virtual void check(Index rows) const = 0;
  /// The growing numbers of rows on which hyperparameters are learned.
  virtual Indices stages(Index rows) const = 0;
  /// The likelihood of `rows` of the rows, drawn at random; of all of them if there are no more.
  virtual std::unique_ptr<Likelihood> likelihood(const Observations& data, Index rows,
                                                 std::uint64_t seed) const = 0;
  virtual std::unique_ptr<Posterior> posterior(const Observations& data,
                                               const Hyperparameters& hyperparameters,
                                               const Solution& solution, bool with_variance) const = 0;
};

std::shared_ptr<const Method> exact_method();

}  // namespace gausskit
