#include "gausskit/io/gp_model_file.hpp"

#include "gausskit/io/model_file.hpp"

namespace gausskit {
namespace {

constexpr ModelFormat kGpFormat{"gausskit-gp", 1, "gp-fit"};

}  // namespace

Json describe_target(const Model& model) {
  return {{"name", model.data.target},
          {"kernel", model.hyperparameters.kernel.to_string(model.data.columns)},
          {"noise_sd", model.hyperparameters.noise_sd},
          {"jitter_sd", model.hyperparameters.jitter_sd},
          {"mean", model.mean},
          {"fitted_mean", mean_of(model).to_string(model.solution.coefficients)},
          {"log_marginal_likelihood", model.solution.log_likelihood},
          {"likelihood_is", model.method->likelihood_kind(model.hyperparameters.kernel)}};
}

std::string format_gp_model(const Model& model) {
  Json target = describe_target(model);
  target["skips_copies"] = model.skips_copies;
  target["coefficients"] = json_list(model.solution.coefficients);
  const Json arrays = {{"inputs", pack_numbers(model.data.inputs)},
                       {"targets", {pack_numbers(model.data.targets)}},
                       {"weights", {pack_numbers(model.solution.weights)}}};
  return format_model(kGpFormat,
                      {{"rows", model.data.size()},
                       {"inputs", names_of(model.data.columns)},
                       {"method", model.method->name()},
                       {"method_size", model.method->size() ? Json(*model.method->size()) : Json()},
                       {"targets", Json::array({target})},
                       {"arrays", arrays}});
}

Model read_gp_model(const std::string& path) {
  const ModelDocument document(path, kGpFormat);
  const JsonView root = document.root();
  const auto only = [](const JsonView& list) {
    if (list.elements().size() != 1) list.fail("expected one target");
    return list.elements()[0];
  };
  const JsonView target = only(root["targets"]);
  const JsonView arrays = root["arrays"];
  const Index rows = root["rows"].count(1'000'000'000);
  const auto size = root.find("method_size");
  Model model{.mean = target["mean"].text(),
              .method = make_method(root["method"].text(),
                                    size ? std::optional(size->count(rows + 1'000'000)) : std::nullopt),
              .skips_copies = target["skips_copies"].boolean()};
  Dataset& data = model.data;
  for (const std::string& name : root["inputs"].texts()) data.columns.push_back({name});
  if (rows == 0 || data.columns.empty()) root.fail("the model is damaged: it has no data");
  data.target = target["name"].text();
  data.inputs = unpack_numbers(arrays["inputs"], rows, std::ssize(data.columns));
  data.targets = unpack_numbers(only(arrays["targets"]), rows, 1);
  data.lines = first_indices(rows);
  model.hyperparameters = {Kernel(parse_kernel(target["kernel"].text()), data.columns),
                           target["noise_sd"].number(), target["jitter_sd"].number()};
  model.solution = {target["log_marginal_likelihood"].number(),
                    target["coefficients"].vector(mean_of(model).basis_size()),
                    unpack_numbers(only(arrays["weights"]), std::nullopt, 1)};
  return model;
}

}  // namespace gausskit
