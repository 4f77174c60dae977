#include "common/session.hpp"
#include "gausskit/base/text.hpp"
#include "gausskit/io/gp_model_file.hpp"
#include "gausskit/io/prediction_table.hpp"
#include "gausskit/io/table/reader.hpp"
#include "gausskit/io/training_table.hpp"
#include "gausskit/plot/regression_figures.hpp"
#include "gausskit/regression/cross_validation.hpp"

namespace gausskit::apps {
namespace {

struct FitRequest {
  Path data = "-", cv_output;
  ColumnChoice columns;
  FitOptions fit;
  std::string method = "auto";
  std::optional<Index> method_size;
  /// 0 is leave-one-out.
  std::optional<Index> folds;
};

void declare(Options& options, FitRequest& request) {
  FitOptions& fit = request.fit;
  options.text("data", "FILE", request.data, "the training table (default: standard input)");
  options.group("Columns");
  options.names("-y,--target", request.columns.targets, "the target (default: the last column)", "COL");
  options.names("-x,--inputs", request.columns.inputs, "the inputs (default: all others but identifiers)");
  options.names("--ignore", request.columns.ignored, "columns to leave out");
  options.choice("--missing", request.columns.skip_missing, {{"error", false}, {"skip", true}},
                 "rows with an empty or NA cell (default: error)");
  options.group("Model");
  options.add("--kernel", "EXPR",
              "terms joined by + and *: rbf, matern12, matern32, matern52, rq,\nperiodic, local_periodic, "
              "linear, constant. "
              "name=value fixes a parameter,\nname~value starts it (default: a Matern chosen by the data)",
              [&](const std::string& text) { fit.kernel = parse_kernel(text); });
  options.text("--mean", "M", fit.mean,
               "zero, constant (default), linear, quadratic, or a function such as '0.25*x^2'");
  options.number("--noise-sd", "V", fit.noise_sd, kNonNegative,
                 "fix the noise; 0 interpolates (default: learned)");
  options.choice("--prior", fit.weak_prior, {{"weak", true}, {"none", false}},
                 "weak (default) keeps small samples sane; none is maximum likelihood");
  options.count("--restarts", fit.restarts, 0, 10'000, "random starts beyond those taken from the data");
  options.group("Large data");
  options.choice("--method", request.method,
                 {{"auto", "auto"},
                  {"exact", "exact"},
                  {"vecchia", "vecchia"},
                  {"sparse", "sparse"},
                  {"state-space", "state-space"}},
                 "the inference method (default: auto)");
  options.count("--neighbors", request.method_size, 1, 1'000'000,
                "for vecchia: neighbours of each row in the fit (default 30)");
  options.count("--inducing", request.method_size, 1, 1'000'000,
                "for sparse: inducing points (default: as needed, up to 500)");
  options.group("Cross-validation");
  options.add(
      "--cv", "loo|K", "score by leaving out each row, or each of K folds", [&](const std::string& text) {
        request.folds =
            text == "loo" ? 0 : parse_option_count("--cv (loo or a number of folds)", text, 2, 1'000'000);
      });
  options.text("--cv-output", "FILE", request.cv_output, "the table with each row's held-out prediction");
}

/// Null for auto. A size implies its method.
std::shared_ptr<const Method> requested_method(const Options& options, const FitRequest& request) {
  options.exclude("--neighbors", {"--inducing"});
  if (!request.method_size)
    return request.method == "auto" ? nullptr : make_method(request.method, std::nullopt);
  const auto [option, name] =
      options.given("--neighbors") ? std::pair("--neighbors", "vecchia") : std::pair("--inducing", "sparse");
  if (request.method != "auto" && request.method != name)
    throw UsageError("{} goes with --method {}, not {}", option, name, request.method);
  return make_method(name, request.method_size);
}

void report_fit(Session& session, const TrainingData& training, const Fit& fit) {
  const Model& model = fit.model;
  const Hyperparameters& found = model.hyperparameters;
  const Names inputs = names_of(model.data.columns);
  session.report("{} from {}: {}, {} method ({})", model.data.target, list_names(inputs),
                 counted(model.data.size(), "row"), model.method->name(), fit.method_reason);
  if (!training.identifiers.empty())
    session.report("  left out as identifiers or remarks: {}", list_names(training.identifiers));
  session.report("  kernel: {}", found.kernel.to_string(model.data.columns, 4));
  const std::string kind = model.method->likelihood_kind(found.kernel);
  session.report(
      "  noise sd {:.4g}{}, log marginal likelihood {:.2f}{}", found.noise_sd,
      found.jitter_sd > 0 ? fmt::format(" (jitter sd {:.2g} against rounding)", found.jitter_sd) : "",
      model.solution.log_likelihood, kind == "exact" ? "" : " (" + kind + ")");
  Json target = describe_target(model);
  target["evaluations"] = fit.evaluations;
  target["converged"] = fit.converged;
  session.summary() = {{"rows", model.data.size()},
                       {"inputs", inputs},
                       {"method", model.method->name()},
                       {"method_reason", fit.method_reason},
                       {"targets", Json::array({target})}};
}

void report_cross_validation(Session& session, const Prediction& held_out, const Vector& targets,
                             Index folds) {
  Scores scores;
  scores.add(held_out, targets, 0.95);
  session.report("  {}: RMSE {:.4g}, NLPD {:.3f}, 95% intervals cover {:.1f}%",
                 folds == 0 ? "leave-one-out, with the full fit's hyperparameters"
                            : fmt::format("{}-fold cross-validation", folds),
                 scores.rmse(), scores.nlpd(), 100 * scores.coverage());
  session.summary()["targets"][0]["cv"] = {{"folds", folds == 0 ? Json("loo") : Json(folds)},
                                           {"rmse", scores.rmse()},
                                           {"mae", scores.mae()},
                                           {"nlpd", scores.nlpd()},
                                           {"crps", scores.crps()},
                                           {"coverage", scores.coverage()}};
}

void run(Session& session, FitRequest& request) {
  session.options().need({"--cv-output"}, "--cv");
  request.fit.method = requested_method(session.options(), request);
  session.begin({request.data}, {request.cv_output});
  const Table table = TableReader(*request.data, session.decimal_mark()).read_all();
  const TrainingData training = select_training_data(table, request.columns, session.monitor());
  const Dataset& data = training.data;
  const PredictionColumns added;
  Output* const cv_output = session.opened(request.cv_output);
  if (cv_output != nullptr) cv_output->write(extended_header(table.layout(), added.names(data.target)));

  request.fit.seed = session.seed();
  const bool plots_held_out = session.wants_plot() && data.columns.size() > 2 && data.size() > 2;
  request.fit.leave_one_out = request.folds ? *request.folds == 0 : plots_held_out;
  const Fit fitted = fit(data, request.fit, session.monitor());
  report_fit(session, training, fitted);

  Prediction held_out{data.targets};
  if (request.fit.leave_one_out) held_out = held_out_prediction(fitted);
  if (request.folds > 0)
    held_out = cross_validate(data, random_folds(fitted.model, *request.folds, session.seed()), request.fit,
                              session.monitor());
  if (request.folds) report_cross_validation(session, held_out, data.targets, *request.folds);
  if (cv_output != nullptr) cv_output->write(extended_rows(table, training.rows, added.values(held_out)));
  if (session.wants_plot())
    session.plot(
        model_figure(fitted.model, {data.inputs, held_out.mean, data.targets}, "held-out rows", added.level));
  session.result().write(format_gp_model(fitted.model));
}

}  // namespace
}  // namespace gausskit::apps

int main(int argc, char** argv) {
  using namespace gausskit::apps;
  Session session(
      "gp-fit", "Fits a Gaussian process to a table and writes the model as JSON.",
      "  gp-fit data/stops.csv -y error_m -o model.json\n"
      "  gp-fit data/stops.csv -y error_m -x speed_mps,gradient_permille --cv 10 --plot fit.png -o "
      "small.json\n"
      "  gp-fit data/stops.csv -y error_m --kernel 'rbf + linear(on=[load_t])' --mean zero -o custom.json");
  FitRequest request;
  declare(session.options(), request);
  return session.run(argc, argv, [&] { run(session, request); });
}
