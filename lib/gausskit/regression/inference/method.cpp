#include "gausskit/regression/inference/method.hpp"

#include "gausskit/base/error.hpp"
#include "gausskit/base/random.hpp"
#include "gausskit/base/text.hpp"

namespace gausskit {

Hyperparameters Hyperparameters::shifted(const Vector& shift) const {
  Hyperparameters moved = *this;
  Vector values = kernel.values();
  for (Index p = 0; p < values.size(); ++p) {
    const Role role = kernel.parameters()[p].type->role;
    if (shift(p) != 0) values(p) = from_free_scale(role, to_free_scale(role, values(p)) + shift(p));
  }
  moved.kernel.set_values(values);
  if (shift.size() > values.size()) moved.noise_sd *= std::exp(shift(values.size()));
  return moved;
}

std::shared_ptr<const Method> make_method(const std::string& name, std::optional<Index> size) {
  for (const auto& method :
       {exact_method(), vecchia_method(size), sparse_method(size), state_space_method()}) {
    if (method->name() == name) return method;
  }
  throw Error("there is no method {}", quote(name));
}

Observations random_rows(const Observations& data, Index rows, std::uint64_t seed) {
  return data.subset(Random(seed).choose(data.size(), rows));
}

Indices stages_up_to(Index rows, const Indices& sizes) {
  Indices stages;
  for (const Index size : sizes) {
    stages.push_back(2 * rows < 3 * size ? rows : size);
    if (stages.back() == rows) break;
  }
  return stages;
}

void require_weights(const Solution& solution, Index count) {
  if (solution.weights.size() != count)
    throw Error("the model is damaged: its weights do not match its rows");
}

}  // namespace gausskit
