#include <deque>

#include "common/regression_report.hpp"
#include "gausskit/base/parallel.hpp"
#include "gausskit/base/text.hpp"
#include "gausskit/io/gp_model_file.hpp"
#include "gausskit/io/prediction_table.hpp"
#include "gausskit/io/query_inputs.hpp"
#include "gausskit/io/table/query.hpp"
#include "gausskit/plot/regression_figures.hpp"
#include "gausskit/regression/kernels/input_slope.hpp"

namespace gausskit::apps {
namespace {

constexpr Index kBlockRows = 1536;
constexpr Index kMostCovarianceRows = 20'000;

struct PredictRequest {
  Path model = "-", query, covariance;
  Names grids, targets;
  std::string date_format;
  PredictionColumns columns;
  bool skip_missing = false, gradient = false;
  /// For each target, the inputs along which slopes are wanted.
  std::vector<Indices> along;
};

void declare(Options& options, PredictRequest& request) {
  options.text("model", "FILE", request.model, "the model from gp-fit (default: standard input)");
  options.text("query", "FILE", request.query,
               "the rows to predict (default: standard input, or none with --grid)");
  options.group("Prediction");
  options.repeated("--grid", "X=FIRST:LAST:N", request.grids,
                   "query values, also X=4 or X=1,2; repeat it for a lattice");
  options.names("-y,--target", request.targets, "only these of the model's targets");
  options.date_format(request.date_format, "of the query's dates (default: as in training, or ISO 8601)");
  options.flag("--gradient", request.gradient,
               "add the slope of the mean along each numeric input, and its sd");
  options.flag("--mean-only", request.columns.mean_only, "only the mean, which is faster");
  options.number("--level", "P", request.columns.level, {0, 1, true},
                 "the probability in the interval (default 0.95)");
  options.add("--within", "LO,HI", "add the probability that a new observation falls in this range",
              [&](const std::string& text) {
                const Names ends = split(text, ',');
                if (ends.size() != 2) throw UsageError("--within takes two numbers, as in --within=-0.3,0.3");
                const double low = ends[0] == "-inf" ? -HUGE_VAL : parse_option_number("--within", ends[0]);
                const double high = ends[1] == "inf" ? HUGE_VAL : parse_option_number("--within", ends[1]);
                if (low >= high) throw UsageError("--within {}: the lower end comes first", text);
                request.columns.within = {low, high};
              });
  options.text("--covariance", "FILE", request.covariance, "the joint latent covariance of the rows, as CSV");
  options.choice("--missing", request.skip_missing, {{"error", false}, {"skip", true}},
                 "skip gives rows with an empty or NA input empty results");
}

/// What one block of query rows yields.
struct Block {
  std::string text;
  QueryInputs query;
  Index skipped = 0;
  AddedColumns added;
  /// One per target.
  std::vector<PredictedRows> rows;
  std::vector<Scores> scores;
};

/// Predicts blocks of a query for every target. Safe to share between threads.
class BlockPredictor {
 public:
  BlockPredictor(const std::vector<Model>& models, const QueryReader& reader, const PredictRequest& request)
      : reader_(reader), request_(request) {
    for (const Model& model : models)
      predictors_.emplace_back(
          model, !request.columns.mean_only || model.link != TargetLink::Identity || request.covariance);
  }

  const Predictor& first() const { return predictors_[0]; }

  Block operator()(const Table& table) const {
    Block block{.query = reader_.read(table, request_.skip_missing)};
    const QueryInputs& query = block.query;
    for (size_t t = 0; t < predictors_.size(); ++t) {
      const Predictor& predictor = predictors_[t];
      const Indices& along = request_.along[t];
      const Column& target = predictor.model().data.target;
      const auto [prediction, slopes] = predictor.predict_with_slopes(query.inputs, along, query.noise_sds);
      request_.columns.append(block.added, target, prediction);
      request_.columns.append_slopes(block.added, predictor.model().data, along, slopes);
      Vector actual = Vector::Constant(prediction.size(), NAN);
      if (table.layout().find(target.name)) actual = ColumnReader({target}).read(table)(query.rows, 0);
      for (Index i = 0; i < actual.size() && target.is_category(); ++i) {
        if (actual(i) < 0)
          table.fail(query.rows[i], table.layout().require(target.name),
                     "the model's classes are only " + list_names(target.levels));
      }
      block.scores.emplace_back().add(prediction, actual, request_.columns.level);
      block.rows.push_back({query.inputs, prediction.mean(), actual});
    }
    block.text = extended_rows(table, query.rows, block.added);
    block.skipped = table.rows() - std::ssize(query.rows);
    return block;
  }

 private:
  std::deque<Predictor> predictors_;
  const QueryReader& reader_;
  const PredictRequest& request_;
};

/// An even sample of a stream of rows, between `most` and twice as many once there are more.
class RowSample {
 public:
  explicit RowSample(Index most) : most_(most) {}

  void add(const PredictedRows& rows) {
    for (Index i = 0; i < rows.predicted.size(); ++i) {
      if (seen_++ % stride_ != 0) continue;
      kept_.emplace_back(rows.inputs.cols() + 2) << rows.predicted(i), rows.actual(i),
          rows.inputs.row(i).transpose();
      if (std::ssize(kept_) < 2 * most_) continue;
      for (Index k = 0; k < most_; ++k) kept_[k] = kept_[2 * k];
      kept_.resize(most_);
      stride_ *= 2;
    }
  }

  PredictedRows rows(Index inputs) const {
    const Matrix all =
        Matrix::NullaryExpr(std::ssize(kept_), inputs + 2, [&](Index i, Index j) { return kept_[i](j); });
    return {all.rightCols(inputs), all.col(0), all.col(1)};
  }

 private:
  Index most_, seen_ = 0, stride_ = 1;
  std::vector<Vector> kept_;
};

/// The inputs along which the model has a slope. Says what is left out, and throws where that is everything.
Indices sloped_inputs(Session& session, const Model& model) {
  const Columns& columns = model.data.columns;
  if (std::ranges::all_of(columns, &Column::is_category))
    throw Error("--gradient needs a numeric input, and the model has only categories");
  const bool has_trend = mean_of(model).basis_size() > 1;
  Indices along;
  Names without;
  bool rough = false;
  for (Index c = 0; c < std::ssize(columns); ++c) {
    if (columns[c].is_category()) continue;
    const Texture texture = texture_along(model.hyperparameters.kernel.root(), c);
    rough = rough || texture.rough;
    texture.rough && !texture.smooth && !has_trend ? without.push_back(columns[c].name) : along.push_back(c);
  }
  const std::string name = quote(model.data.target.name);
  if (along.empty())
    throw Error(
        "--gradient: the kernel of {} rests on matern12, which has no derivative; fit with --kernel matern32",
        name);
  if (rough)
    session.warn(fmt::format("the gradient of {} leaves out the term matern12, which has no derivative{}",
                             name, without.empty() ? "" : ", and so " + list_names(without)));
  return along;
}

void check_request(Session& session, const std::vector<Model>& models, PredictRequest& request) {
  if (request.covariance && models.size() > 1)
    throw UsageError("--covariance takes one target; choose it with -y");
  if (request.columns.within && !request.columns.knows_noise)
    throw Error("--within needs the noise of each row; give the query a column {}",
                quote(models[0].data.noise_column));
  for (const Model& model : models)
    request.along.push_back(request.gradient ? sloped_inputs(session, model) : Indices());
  if (!std::ranges::all_of(models, [](const Model& model) { return model.link == TargetLink::Probit; }))
    return;
  for (const char* option : {"--within", "--covariance"}) {
    if (session.options().given(option))
      throw UsageError("{} does not apply to a classifier, whose result is a probability already", option);
  }
}

void run(Session& session, PredictRequest& request) {
  session.options().exclude("--mean-only", {"--within", "--level"});
  if (!request.query && request.grids.empty()) request.query = "-";
  session.begin({request.model, request.query}, {request.covariance});
  const std::vector<Model> models = read_gp_models(*request.model, request.targets);
  const Dataset& training = models[0].data;
  Query query(request.query, request.grids, session.decimal_mark(),
              grid_date_format(training.columns, request.date_format));
  query.require(names_of(training.columns));
  const QueryReader reader(training, *query.layout(), request.date_format);
  PredictionColumns& columns = request.columns;
  columns.knows_noise = reader.knows_noise();
  check_request(session, models, request);
  const BlockPredictor predict(models, reader, request);
  std::string header = extended_header(*query.layout(), predict(Table(query.layout(), {})).added);

  Index rows = 0;
  Index skipped = 0;
  std::vector<Scores> scores(models.size());
  std::vector<RowSample> samples(models.size(), RowSample(kMostCovarianceRows));
  RangeWatch ranges(training);
  const auto collect = [&](const Block& block) {
    if (!header.empty()) session.write_header(std::exchange(header, ""));
    session.result().write(block.text);
    rows += std::ssize(block.query.rows);
    skipped += block.skipped;
    ranges.add(block.query);
    for (size_t t = 0; t < models.size(); ++t) {
      scores[t].add(block.scores[t]);
      if (session.wants_plot()) samples[t].add(block.rows[t]);
    }
    session.monitor().progress(fmt::format("{} rows predicted", rows), -1);
  };
  if (Output* const covariance = session.opened(request.covariance)) {
    const Block block = predict(query.read_all(kMostCovarianceRows, "--covariance"));
    if (block.skipped > 0)
      throw Error("--covariance needs every row complete; {} have missing inputs",
                  counted(block.skipped, "row"));
    write_rows(*covariance, predict.first().covariance(block.query.inputs, block.query.noise_sds));
    collect(block);
  }
  collect_in_order(query, kBlockRows, predict, collect);
  session.write_header(header);

  ranges.report(session.monitor());
  if (skipped > 0)
    session.warn(fmt::format("{} with missing inputs got empty results", counted(skipped, "row")));
  session.summary()["rows"] = rows;
  Figure figure;
  for (size_t t = 0; t < models.size(); ++t) {
    const std::string& name = models[t].data.target.name;
    session.report(
        "predicted {} in {}{}", name, counted(rows, "row"),
        columns.knows_noise ? "" : ", without intervals since there is no column " + training.noise_column);
    Json target = {{"name", name}};
    if (scores[t].rows() > 0) {
      target["scored_rows"] = scores[t].rows();
      target.update(report_scores(
          session, fmt::format("against {} in {}", name, counted(scores[t].rows(), "row")), scores[t],
          models[t].link,
          columns.mean_only || !columns.knows_noise ? std::nullopt : std::optional(columns.level)));
    }
    session.summary()["targets"].push_back(target);
    if (session.wants_plot())
      std::ranges::move(
          model_figure(models[t], samples[t].rows(training.inputs.cols()), "query rows", columns.level),
          std::back_inserter(figure));
  }
  if (session.wants_plot()) session.plot(figure);
}

}  // namespace
}  // namespace gausskit::apps

int main(int argc, char** argv) {
  using namespace gausskit::apps;
  Session session("gp-predict", "Adds a model's predictions, with their uncertainty, to each row of a table.",
                  "  gp-fit data/stops.csv -y error_m | gp-predict - data/tomorrow.csv --within=-0.3,0.3\n"
                  "  gp-fit data/stops.csv -y error_m -x speed_mps | gp-predict - --grid speed_mps=11:14:31 "
                  "--plot curve.svg");
  PredictRequest request;
  declare(session.options(), request);
  return session.run(argc, argv, [&] { run(session, request); });
}
