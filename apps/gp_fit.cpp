#include "common/regression_report.hpp"
#include "gausskit/base/text.hpp"
#include "gausskit/io/gp_model_file.hpp"
#include "gausskit/io/prediction_table.hpp"
#include "gausskit/io/query_inputs.hpp"
#include "gausskit/io/table/reader.hpp"
#include "gausskit/io/training_table.hpp"
#include "gausskit/plot/regression_figures.hpp"
#include "gausskit/regression/cross_validation.hpp"
#include "gausskit/regression/new_rows.hpp"

namespace gausskit::apps {
namespace {

struct FitRequest {
  Path data = "-", cv_output, update;
  ColumnChoice columns;
  FitOptions fit;
  std::string method = "auto";
  std::optional<Index> method_size;
  /// 0 is leave-one-out.
  std::optional<Index> folds;
  std::string group, forward;
  bool all_new = false;
};

void declare(Options& options, FitRequest& request) {
  FitOptions& fit = request.fit;
  options.text("data", "FILE", request.data, "the training table (default: standard input)");
  options.advise_on_extras("name the output with -o, and join columns with commas, as in -x a,b");
  options.group("Columns");
  options.names("-y,--target", request.columns.targets, "the targets (default: the last usable column)");
  options.names("-x,--inputs", request.columns.inputs, "the inputs (default: all others but identifiers)");
  options.names("--ignore", request.columns.ignored, "columns to leave out");
  options.names("--categorical", request.columns.categorical,
                "numeric codes that are categories, as text is");
  options.date_format(request.columns.date_format, "of dates that are not ISO 8601, as in '%d/%m/%Y'");
  options.choice("--missing", request.columns.skip_missing, {{"error", false}, {"skip", true}},
                 "rows with an empty or NA cell (default: error)");
  options.group("Model");
  options.add(
      "--kernel", "EXPR",
      "auto, to search, or terms joined by + and *: rbf, matern12, matern32,\nmatern52, rq, periodic, "
      "local_periodic, linear, constant, category;\nname=value fixes a parameter, name~value starts "
      "it\n(default: a Matern chosen by the data)",
      [&](const std::string& text) {
        fit.searches = fold_name(text) == "auto";
        if (!fit.searches) fit.kernel = parse_kernel(text);
      });
  options.text("--mean", "M", fit.mean,
               "zero, constant (default), linear, quadratic, or a function such as '0.25*x^2'");
  options.number("--noise-sd", "V", fit.noise_sd, kNonNegative,
                 "fix the noise; 0 interpolates (default: learned)");
  options.text("--noise-sd-column", "COL", request.columns.noise_column, "each row's known noise sd");
  options.choice(
      "--noise", fit.noise,
      {{"auto", NoiseChoice::Auto}, {"constant", NoiseChoice::Constant}, {"varying", NoiseChoice::Varying}},
      "whether the noise depends on the inputs\n(default: auto, but constant with a written kernel)");
  options.choice("--transform", fit.link, {{"none", TargetLink::Identity}, {"log", TargetLink::Log}},
                 "log is for positive targets with relative errors");
  options.choice("--likelihood", request.columns.classes, {{"gaussian", false}, {"bernoulli", true}},
                 "bernoulli is for two classes (default: where the target is text)");
  options.choice("--prior", fit.weak_prior, {{"weak", true}, {"none", false}},
                 "weak (default) keeps small samples sane; none is maximum likelihood");
  options.count("--restarts", fit.restarts, 0, 10'000, "random starts beyond those taken from the data");
  options.text("--update", "MODEL", request.update,
               "add the table's new rows to this model, and keep its hyperparameters");
  options.flag("--all-new", request.all_new, "with --update: add even the rows that look like the model's");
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
  options.text("--cv-group", "COL", request.group, "folds that hold out whole groups (default: 10 folds)");
  options.text("--cv-forward", "COL", request.forward,
               "folds that predict later rows from earlier ones (default: 5)");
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

void check_options(const Options& options, FitRequest& request) {
  options.exclude("--update", {"--kernel", "--mean", "--noise-sd", "--noise-sd-column", "--noise",
                               "--transform", "--likelihood", "--prior", "--restarts", "--categorical",
                               "--cv", "--cv-group", "--cv-forward"});
  options.need({"--all-new"}, "--update");
  options.exclude("--noise-sd", {"--noise-sd-column"});
  options.exclude("--cv-group", {"--cv-forward"});
  FitOptions& fit = request.fit;
  if (fit.noise == NoiseChoice::Varying) options.exclude("--noise", {"--noise-sd", "--noise-sd-column"});
  if (fit.kernel && !options.given("--noise")) fit.noise = NoiseChoice::Constant;
  if (!request.folds && !request.group.empty()) request.folds = 10;
  if (!request.folds && !request.forward.empty()) request.folds = 5;
  if (request.folds == 0 && !request.forward.empty())
    throw UsageError("--cv-forward takes a number of folds, not --cv loo");
  if (!request.folds) options.need({"--cv-output"}, "--cv");
  fit.method = requested_method(options, request);
}

FitOptions options_for(const Dataset& data, const Session& session, const FitRequest& request) {
  FitOptions options = request.fit;
  if (data.target.is_category()) {
    if (options.link == TargetLink::Log ||
        (session.options().given("--likelihood") && !request.columns.classes))
      throw Error(
          "the target {} holds classes, so it takes neither --transform log nor --likelihood gaussian",
          quote(data.target.name));
    options.link = TargetLink::Probit;
  }
  const bool plots_held_out = session.wants_plot() && data.columns.size() > 1 && data.size() > 2;
  options.leave_one_out = request.folds ? *request.folds == 0 && request.group.empty() : plots_held_out;
  options.find_slips = true;
  options.seed = session.seed();
  return options;
}

/// With several targets, warnings say which they are about.
Monitor monitor_for(const Dataset& data, const Session& session, bool several) {
  const auto warn = [&data, &session](const std::string& text) {
    session.monitor().warn(data.target.name + ": " + text);
  };
  return several ? Monitor{warn, session.monitor().progress} : session.monitor();
}

void add_figure(Figure& figure, const Model& model, const HeldOut& held_out) {
  Vector predicted = Vector::Constant(model.data.size(), NAN);
  predicted(held_out.rows) = held_out.prediction.mean();
  std::ranges::move(
      model_figure(model, {model.data.inputs, predicted, model.data.targets}, "held-out rows", 0.95),
      std::back_inserter(figure));
}

void publish(Session& session, const std::vector<Model>& models, const std::string& method_reason,
             const Json& targets) {
  session.summary().update({{"rows", models[0].data.size()},
                            {"inputs", names_of(models[0].data.columns)},
                            {"method", models[0].method->name()},
                            {"method_reason", method_reason},
                            {"targets", targets}});
  session.result().write(format_gp_models(models));
}

/// Those that do not depend on the fit.
std::optional<Folds> folds_by_column(const Table& table, const Indices& rows, const FitRequest& request,
                                     std::uint64_t seed) {
  const std::string& format = request.columns.date_format;
  const Index count = request.folds > 0 ? *request.folds : table.rows();
  if (!request.group.empty())
    return grouped_folds(fold_values(table, request.group, rows, true, format), count, seed);
  if (!request.forward.empty())
    return forward_folds(fold_values(table, request.forward, rows, false, format), count);
  return std::nullopt;
}

Json report_folds(Session& session, const Dataset& data, const HeldOut& held_out,
                  const std::optional<Folds>& folds, const FitRequest& request) {
  Scores scores;
  scores.add(held_out.prediction, data.targets(held_out.rows), 0.95);
  std::string heading = folds ? fmt::format("{}-fold cross-validation", folds->count())
                              : "leave-one-out, with the full fit's hyperparameters";
  if (!request.group.empty()) heading += " by " + request.group;
  if (!request.forward.empty()) heading += " forward in " + request.forward;
  Json cv = {{"folds", folds ? Json(folds->count()) : Json("loo")}, {"rows", held_out.rows.size()}};
  cv.update(report_scores(session, heading, scores, held_out.prediction.link, 0.95));
  return cv;
}

void fit_afresh(Session& session, const Table& table, const FitRequest& request) {
  const TrainingData training = select_training_data(table, request.columns, session.monitor());
  Output* const cv_output = session.opened(request.cv_output);
  AddedColumns added;
  for (const Dataset& data : training.sets) {
    const FitOptions options = options_for(data, session, request);
    check_fit(data, options);
    PredictionColumns().append(added, data.target, {options.link});
  }
  if (cv_output != nullptr) cv_output->write(extended_header(table.layout(), added));
  std::optional<Folds> folds = folds_by_column(table, training.rows, request, session.seed());

  std::vector<Model> models;
  Json targets;
  std::string method_reason;
  Figure figure;
  HeldOut held_out;
  added.clear();
  for (const Dataset& data : training.sets) {
    const FitOptions options = options_for(data, session, request);
    Fit fitted = fit(data, options, monitor_for(data, session, training.sets.size() > 1));
    targets.push_back(report_fit(session, fitted, options.searches));
    if (!folds && request.folds > 0) folds = random_folds(fitted.model, *request.folds, session.seed());
    held_out = folds ? cross_validate(data, *folds, options, session.monitor())
                     : HeldOut{first_indices(fitted.held_out.size()), fitted.held_out};
    if (request.folds) targets.back()["cv"] = report_folds(session, data, held_out, folds, request);
    if (cv_output != nullptr) PredictionColumns().append(added, data.target, held_out.prediction);
    if (session.wants_plot()) add_figure(figure, fitted.model, held_out);
    if (models.empty()) method_reason = fitted.method_reason;
    models.push_back(std::move(fitted.model));
  }
  if (!training.identifiers.empty())
    session.report("  left out as identifiers or remarks: {}", list_names(training.identifiers));
  for (Index& row : held_out.rows) row = training.rows[row];
  if (cv_output != nullptr) cv_output->write(extended_rows(table, held_out.rows, added));
  if (session.wants_plot()) session.plot(figure);
  publish(session, models, method_reason, targets);
}

void update(Session& session, const Table& table, const FitRequest& request) {
  std::vector<Model> models = read_gp_models(*request.update);
  const TrainingData file = select_further_data(table, models, request.columns, session.monitor());
  const Indices rows = request.all_new ? first_indices(std::ssize(file.rows)) : new_rows(models, file.sets);
  const Index repeated = std::ssize(file.rows) - std::ssize(rows);
  session.report("adding {} to the model's {}; it had {} of the file's rows already",
                 counted(std::ssize(rows), "new row"), models[0].data.size(), repeated);
  for (size_t c = 0; c < models[0].data.columns.size(); ++c) {
    const Column& now = file.sets[0].columns[c];
    const Names added(now.levels.begin() + std::ssize(models[0].data.columns[c].levels), now.levels.end());
    if (!added.empty()) session.report("  new levels of {}: {}", now.name, list_names(added));
  }
  session.summary() = {{"new_rows", rows.size()}, {"known_rows", repeated}};
  Json targets;
  std::string method_reason;
  Figure figure;
  for (size_t t = 0; t < models.size(); ++t) {
    const Dataset more = file.sets[t].subset(rows);
    const Prediction foreseen = Predictor(models[t], !rows.empty()).predict(more.inputs, more.noise_sds);
    Fit fitted = refit(models[t], models[t].data.followed_by(more), options_for(more, session, request),
                       monitor_for(more, session, models.size() > 1));

    targets.push_back(report_fit(session, fitted, false));
    Scores scores;
    scores.add(foreseen, more.targets, 0.95);
    if (scores.rows() > 0)
      targets.back()["new_rows"] =
          report_scores(session, "the new rows, before adding them", scores, foreseen.link, 0.95);
    if (session.wants_plot())
      add_figure(figure, fitted.model, {first_indices(fitted.held_out.size()), fitted.held_out});
    if (t == 0) method_reason = fitted.method_reason;
    models[t] = std::move(fitted.model);
  }
  if (session.wants_plot()) session.plot(figure);
  publish(session, models, method_reason, targets);
}

void run(Session& session, FitRequest& request) {
  check_options(session.options(), request);
  session.begin({request.data}, {request.cv_output}, request.update);
  const Table table = TableReader(*request.data, session.decimal_mark()).read_all();
  request.update ? update(session, table, request) : fit_afresh(session, table, request);
}

}  // namespace
}  // namespace gausskit::apps

int main(int argc, char** argv) {
  using namespace gausskit::apps;
  Session session(
      "gp-fit", "Fits a Gaussian process to a table and writes the model as JSON.",
      "  gp-fit data/stops.csv -y error_m -o model.json\n"
      "  gp-fit data/stops.csv -y error_m -x speed_mps,station --cv 3 --plot fit.png -o "
      "small.json\n"
      "  gp-fit data/stops.csv -y error_m --kernel 'rbf + linear(on=[load_t])' --mean zero -o custom.json");
  FitRequest request;
  declare(session.options(), request);
  return session.run(argc, argv, [&] { run(session, request); });
}
