#include "common/session.hpp"
#include "gausskit/base/parallel.hpp"
#include "gausskit/base/text.hpp"
#include "gausskit/io/gp_model_file.hpp"
#include "gausskit/io/prediction_table.hpp"
#include "gausskit/io/table/query.hpp"
#include "gausskit/plot/regression_figures.hpp"

namespace gausskit::apps {
namespace {

constexpr Index kBlockRows = 1536;
constexpr Index kMostCovarianceRows = 20'000;

struct PredictRequest {
  Path model = "-", query, covariance;
  Names grids;
  PredictionColumns columns;
  bool skip_missing = false;
};

void declare(Options& options, PredictRequest& request) {
  options.text("model", "FILE", request.model, "the model from gp-fit (default: standard input)");
  options.text("query", "FILE", request.query,
               "the rows to predict (default: standard input, or none with --grid)");
  options.group("Prediction");
  options.repeated("--grid", "X=FIRST:LAST:N", request.grids,
                   "query values, also X=4 or X=1,2; repeat it for a lattice");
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
  PredictedRows rows;
  Index skipped = 0;
  Scores scores;
};

Block predict_block(const Table& table, const Model& model, const Predictor& predictor,
                    const PredictRequest& request) {
  QueryInputs query(table, model.data.columns, request.skip_missing);
  const Prediction prediction = predictor.predict(query.inputs);
  Block block{extended_rows(table, query.rows, request.columns.values(prediction)),
              {std::move(query.inputs), prediction.mean, Vector::Constant(prediction.mean.size(), NAN)},
              table.rows() - std::ssize(query.rows)};
  if (const auto target = table.layout().find(model.data.target)) {
    block.rows.actual = table.numbers({*target}, true)(query.rows, 0);
    block.scores.add(prediction, block.rows.actual, request.columns.level);
  }
  return block;
}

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

void report_scores(Session& session, const std::string& name, const Scores& scores,
                   const PredictionColumns& columns) {
  Json target = {{"name", name}};
  if (scores.rows() > 0) {
    target.update({{"scored_rows", scores.rows()}, {"rmse", scores.rmse()}, {"mae", scores.mae()}});
    std::string line = fmt::format("  against {} in {}: RMSE {:.4g}, MAE {:.4g}", name,
                                   counted(scores.rows(), "row"), scores.rmse(), scores.mae());
    if (!columns.mean_only) {
      target.update({{"nlpd", scores.nlpd()}, {"crps", scores.crps()}, {"coverage", scores.coverage()}});
      line += fmt::format(", NLPD {:.3f}, CRPS {:.4g}, {:.4g}% intervals cover {:.1f}%", scores.nlpd(),
                          scores.crps(), 100 * columns.level, 100 * scores.coverage());
    }
    session.report("{}", line);
  }
  session.summary()["targets"].push_back(target);
}

void run(Session& session, PredictRequest& request) {
  session.options().exclude("--mean-only", {"--within", "--level"});
  if (!request.query && request.grids.empty()) request.query = "-";
  session.begin({request.model, request.query}, {request.covariance});
  const Model model = read_gp_model(*request.model);
  Query query(request.query, request.grids, session.decimal_mark());
  query.require(names_of(model.data.columns));
  std::string header = extended_header(*query.layout(), request.columns.names(model.data.target));
  const Predictor predictor(model, !request.columns.mean_only);

  Index rows = 0;
  Index skipped = 0;
  Scores scores;
  RangeWatch ranges(model.data);
  RowSample sample(kMostCovarianceRows);
  const auto collect = [&](const Block& block) {
    if (!header.empty()) session.write_header(std::exchange(header, ""));
    session.result().write(block.text);
    rows += block.rows.predicted.size();
    skipped += block.skipped;
    scores.add(block.scores);
    ranges.add(block.rows.inputs);
    if (session.wants_plot()) sample.add(block.rows);
    session.monitor().progress(fmt::format("{} rows predicted", rows), -1);
  };
  if (Output* const covariance = session.opened(request.covariance)) {
    const Table table = query.read_all(kMostCovarianceRows, "--covariance");
    const Block block = predict_block(table, model, predictor, request);
    if (block.skipped > 0)
      throw Error("--covariance needs every row complete; {} have missing inputs",
                  counted(block.skipped, "row"));
    write_rows(*covariance, Predictor(model).covariance(block.rows.inputs));
    collect(block);
  }
  collect_in_order(
      query, kBlockRows, [&](const Table& table) { return predict_block(table, model, predictor, request); },
      collect);
  session.write_header(header);

  ranges.report(session.monitor());
  if (skipped > 0)
    session.warn(fmt::format("{} with missing inputs got empty results", counted(skipped, "row")));
  session.report("predicted {} in {}", model.data.target, counted(rows, "row"));
  session.summary()["rows"] = rows;
  report_scores(session, model.data.target, scores, request.columns);
  if (session.wants_plot())
    session.plot(
        model_figure(model, sample.rows(model.data.inputs.cols()), "query rows", request.columns.level));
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
