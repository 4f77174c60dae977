#include "gausskit/io/gp_model_file.hpp"

#include "gausskit/base/text.hpp"
#include "gausskit/io/model_file.hpp"
#include "gausskit/regression/inference/classification.hpp"

namespace gausskit {
namespace {

constexpr ModelFormat kGpFormat{"gausskit-gp", 1, "gp-fit"};

Json column_json(const Column& column) {
  Json json = {{"name", column.name}};
  if (column.is_category()) json["levels"] = column.levels;
  if (column.kind == ColumnKind::Date) json["date_format"] = column.date_format;
  return json;
}

Column read_column(const JsonView& json) {
  const std::string& name = json["name"].text();
  if (const auto levels = json.find("levels")) return {name, ColumnKind::Category, levels->texts()};
  if (const auto format = json.find("date_format")) return {name, ColumnKind::Date, {}, format->text()};
  return {name};
}

void require_levels(const JsonView& packed, const Column& column, const Vector& values) {
  if (column.is_category() &&
      (values.minCoeff() < 0 || values.maxCoeff() >= static_cast<double>(column.levels.size())))
    packed.fail("the model is damaged: it has a level that it does not list");
}

Json target_arrays(const Model& model) {
  Json arrays = {{"values", pack_numbers(model.data.targets)},
                 {"weights", pack_numbers(model.solution.weights)}};
  if (model.link == TargetLink::Probit) arrays["sites"] = pack_numbers(model.solution.sites);
  if (!model.noise_shape) return arrays;
  arrays["noise_centres"] = pack_numbers(model.noise_shape->centres);
  arrays["noise_weights"] = pack_numbers(model.noise_shape->weights);
  return arrays;
}

Model read_target(Dataset shared, const JsonView& target, const JsonView& arrays) {
  Model model{.data = std::move(shared), .mean = target["mean"].text()};
  Dataset& data = model.data;
  const Index rows = data.inputs.rows();
  data.target = read_column(target);
  data.targets = unpack_numbers(arrays["values"], rows, 1);
  require_levels(arrays["values"], data.target, data.targets);
  const bool classifies = data.target.is_category();
  if (classifies && data.target.levels.size() != 2) target.fail("the model is damaged: it needs two classes");
  model.link = classifies                 ? TargetLink::Probit
               : target.find("transform") ? TargetLink::Log
                                          : TargetLink::Identity;
  const auto size = target.find("method_size");
  model.method = make_method(target["method"].text(),
                             size ? std::optional(size->count(rows + 1'000'000)) : std::nullopt);
  if (classifies) model.method = classifying(model.method);
  model.method_is_fixed = target["method_is_fixed"].boolean();
  model.skips_copies = !classifies && target["skips_copies"].boolean();
  const auto kernel_in = [&](const JsonView& text) {
    return Kernel(parse_kernel(text.text()), data.columns);
  };
  model.hyperparameters = {kernel_in(target["kernel"]),
                           classifies || !data.noise_column.empty() ? 1 : target["noise_sd"].number(),
                           target["jitter_sd"].number()};
  if (const auto kernel = target.find("noise_kernel")) {
    const Matrix centres = unpack_numbers(arrays["noise_centres"], std::nullopt, data.inputs.cols());
    model.noise_shape = {kernel_in(*kernel),
                         centres,
                         unpack_numbers(arrays["noise_weights"], centres.rows(), 1),
                         target["noise_level"].number(),
                         target["noise_even"].number(),
                         target["noise_weighs_rows"].boolean()};
  }
  model.solution = {target["log_marginal_likelihood"].number(),
                    target["coefficients"].vector(mean_of(model).basis_size()),
                    unpack_numbers(arrays["weights"], std::nullopt, 1)};
  if (classifies) model.solution.sites = unpack_numbers(arrays["sites"], rows, 2);
  return model;
}

}  // namespace

Json describe_target(const Model& model) {
  const Dataset& data = model.data;
  const Hyperparameters& found = model.hyperparameters;
  const bool known = !data.noise_column.empty();
  Json target = column_json(data.target);
  if (model.link == TargetLink::Log) target["transform"] = "log";
  target.update({{"kernel", found.kernel.to_string(data.columns)},
                 {"noise", model.link == TargetLink::Probit ? "bernoulli"
                           : known                          ? "known"
                           : model.noise_shape              ? "varying"
                                                            : "constant"},
                 {"noise_sd", known ? data.noise_sds.norm() / std::sqrt(data.size()) : found.noise_sd},
                 {"jitter_sd", found.jitter_sd},
                 {"mean", model.mean},
                 {"fitted_mean", mean_of(model).to_string(model.solution.coefficients)},
                 {"method", model.method->name()},
                 {"log_marginal_likelihood", model.solution.log_likelihood},
                 {"likelihood_is", model.method->likelihood_kind(found.kernel)}});
  return target;
}

std::string format_gp_models(const std::vector<Model>& models) {
  const Dataset& data = models[0].data;
  Json body = {{"rows", data.size()}, {"inputs", Json::array()}};
  Json arrays = {{"inputs", pack_numbers(data.inputs)}};
  for (const Column& column : data.columns) body["inputs"].push_back(column_json(column));
  if (!data.noise_column.empty()) {
    body["noise_sd_column"] = data.noise_column;
    arrays["noise_sds"] = pack_numbers(data.noise_sds);
  }
  for (const Model& model : models) {
    Json target = describe_target(model);
    if (const auto size = model.method->size()) target["method_size"] = *size;
    target["method_is_fixed"] = model.method_is_fixed;
    target["skips_copies"] = model.skips_copies;
    target["coefficients"] = json_list(model.solution.coefficients);
    if (model.noise_shape) {
      target["noise_kernel"] = model.noise_shape->kernel.to_string(data.columns);
      target["noise_level"] = model.noise_shape->level;
      target["noise_even"] = model.noise_shape->even;
      target["noise_weighs_rows"] = model.noise_shape->weighs_rows;
    }
    body["targets"].push_back(std::move(target));
    arrays["targets"].push_back(target_arrays(model));
  }
  body["arrays"] = std::move(arrays);
  return format_model(kGpFormat, std::move(body));
}

std::vector<Model> read_gp_models(const std::string& path, const Names& wanted) {
  const ModelDocument document(path, kGpFormat);
  const JsonView root = document.root();
  const JsonView arrays = root["arrays"];
  const Index rows = root["rows"].count(1'000'000'000);
  const std::vector<JsonView> targets = root["targets"].elements();
  const std::vector<JsonView> of_targets = arrays["targets"].elements();
  Dataset shared;
  for (const JsonView& input : root["inputs"].elements()) shared.columns.push_back(read_column(input));
  if (rows == 0 || shared.columns.empty() || targets.empty() || targets.size() != of_targets.size())
    root.fail("the model is damaged: it lacks data");
  shared.inputs = unpack_numbers(arrays["inputs"], rows, std::ssize(shared.columns));
  for (Index c = 0; c < shared.inputs.cols(); ++c)
    require_levels(arrays["inputs"], shared.columns[c], shared.inputs.col(c));
  shared.lines = Indices(rows);
  if (const auto column = root.find("noise_sd_column")) {
    shared.noise_column = column->text();
    shared.noise_sds = unpack_numbers(arrays["noise_sds"], rows, 1);
  }
  Names names;
  for (const JsonView& target : targets) names.push_back(target["name"].text());
  std::vector<Model> models;
  for (const std::string& name : wanted.empty() ? names : wanted) {
    const Index t = require_name(names, name, document.file + ": the model has no target");
    models.push_back(read_target(shared, targets[t], of_targets[t]));
  }
  return models;
}

}  // namespace gausskit
