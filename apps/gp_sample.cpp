#include "common/session.hpp"
#include "gausskit/base/memory.hpp"
#include "gausskit/base/text.hpp"
#include "gausskit/gaussian/covariance_root.hpp"
#include "gausskit/io/gaussian_file.hpp"
#include "gausskit/io/gp_model_file.hpp"
#include "gausskit/io/prediction_table.hpp"
#include "gausskit/io/query_inputs.hpp"
#include "gausskit/io/table/query.hpp"
#include "gausskit/io/training_table.hpp"
#include "gausskit/plot/regression_figures.hpp"

namespace gausskit::apps {
namespace {

constexpr Index kMostSampledRows = 10'000'000;

struct SampleRequest {
  Path first, second, gaussian, density;
  Names grids, given, kept, targets, categorical;
  Index count = 1;
  bool with_noise = false;
  std::optional<KernelExpression> kernel;
  std::string mean = "zero", date_format;
  double noise_sd = 0;
};

void declare(Options& options, SampleRequest& request) {
  options.text("model", "FILE", request.first,
               "the model from gp-fit (default: standard input); with --kernel, the query");
  options.text("query", "FILE", request.second,
               "the rows to sample at (default: standard input, or none with --grid)");
  options.count("-n,--samples", request.count, 1, 1'000'000'000'000, "how many draws (default 1)");
  options.group("Functions, from a model or a prior");
  options.repeated("--grid", "X=FIRST:LAST:N", request.grids,
                   "query values, also X=4 or X=1,2; repeat it for a lattice");
  options.names("-y,--target", request.targets, "only these of the model's targets");
  options.date_format(request.date_format, "of the query's dates (default: as in training, or ISO 8601)");
  options.flag("--with-noise", request.with_noise, "add observation noise");
  options.add("--kernel", "EXPR", "draw from this prior; parameters left out are 1",
              [&](const std::string& text) { request.kernel = parse_kernel(text); });
  options.names("--categorical", request.categorical, "numeric codes that the prior takes as categories");
  options.text("--mean", "M", request.mean, "the prior's mean, such as '0.25*x^2' (default 0)");
  options.number("--noise-sd", "V", request.noise_sd, kNonNegative, "the prior's noise, for --with-noise");
  options.group("A multivariate Gaussian");
  options.text("--gaussian", "FILE", request.gaussian, R"(draw from {"names", "mean", "covariance"})");
  options.repeated("--given", "NAME=V,...", request.given, "condition on these values");
  options.names("--keep", request.kept, "only these variables", "NAMES");
  options.text("--density", "FILE", request.density, "add log_density to this table instead of drawing");
}

bool has_category_term(const KernelExpression& kernel) {
  return kernel.type == &kCategory || std::ranges::any_of(kernel.children, has_category_term);
}

/// The numbers and dates that are not identifiers, and the categories if the kernel takes any.
Columns prior_columns(const Table& table, const SampleRequest& request) {
  table.layout().require(request.categorical);
  Columns columns;
  for (Index c = 0; c < table.width(); ++c) {
    const std::string& name = table.layout().columns[c];
    const bool categorical = find_name(request.categorical, name).has_value();
    const bool words =
        table.is_text(c) && !table.is_decorated_number(c) && !holds_dates(table, c, request.date_format);
    if (!categorical && (names_an_identifier(name) || (words && !has_category_term(*request.kernel))))
      continue;
    add_levels(columns.emplace_back(describe_column(table, c, categorical, request.date_format)), table, c,
               first_indices(table.rows()));
  }
  if (columns.empty()) throw Error("{}: there is no numeric column to sample along", table.layout().file);
  return columns;
}

/// Of one target, a column each.
struct Draws {
  std::string target;
  Matrix values;
  /// Unless null, each value stands for one of these.
  const Names* levels = nullptr;
};

void write_functions(Session& session, const Table& table, const std::vector<Draws>& all, Index count) {
  Names added;
  for (const Draws& draws : all) {
    for (Index j = 1; j <= count; ++j)
      added.push_back(fmt::format("{}sample_{}", all.size() > 1 ? draws.target + "_" : "", j));
  }
  session.write_header(extended_header(table.layout(), added));
  const auto format_row = [&](Index row, CsvText& text) {
    text.row(table, row);
    for (const Draws& draws : all) {
      for (const double value : draws.values.row(row)) text.value(value, draws.levels);
    }
    text.end_row();
  };
  write_items(session.result(), table.rows(), table.width() + std::ssize(added), format_row,
              table.layout().dialect);
}

void sample_functions(Session& session, const SampleRequest& request) {
  if (request.kernel && request.second)
    throw UsageError("--kernel draws from a prior, so it takes a query and no model");
  if (request.kernel) session.options().need({"--with-noise"}, "--noise-sd");
  const Path model_path = request.kernel ? Path() : request.first.value_or("-");
  Path query_path = request.kernel ? request.first : request.second;
  if (!query_path && request.grids.empty()) query_path = "-";
  session.begin({model_path, query_path});
  const std::vector<Model> models =
      model_path ? read_gp_models(*model_path, request.targets) : std::vector<Model>();
  const Table table =
      Query(query_path, request.grids, session.decimal_mark(),
            model_path ? grid_date_format(models[0].data.columns, request.date_format) : request.date_format)
          .read_all(kMostSampledRows, "sampling");
  require_memory(static_cast<double>(request.count) *
                     (64 + 8 * static_cast<double>(table.rows() * (3 + std::ssize(models)))),
                 "so many samples", "ask for fewer");
  const Columns columns = model_path ? models[0].data.columns : prior_columns(table, request);
  const Dataset prior{.columns = columns, .inputs = Matrix(0, columns.size())};
  const QueryReader reader(model_path ? models[0].data : prior, table.layout(), request.date_format);
  if (request.with_noise && !reader.knows_noise())
    throw Error("--with-noise needs the noise of each row; give the query a column {}",
                quote(models[0].data.noise_column));
  const QueryInputs query = reader.read(table, false);

  std::vector<Draws> all;
  if (model_path) {
    RangeWatch ranges(models[0].data);
    ranges.add(query);
    ranges.report(session.monitor());
  } else {
    all.push_back({"sample", sample_prior(Kernel(*request.kernel, columns), Mean(request.mean, columns),
                                          request.noise_sd, query.inputs, request.count, session.seed())});
  }
  for (const Model& model : models) {
    const std::uint64_t seed = session.seed() + (all.size() << 54);  // Past every seed that a user can give.
    all.push_back(
        {model.data.target.name,
         Predictor(model).sample(query.inputs, request.count, request.with_noise, seed, query.noise_sds),
         request.with_noise && model.link == TargetLink::Probit ? &model.data.target.levels : nullptr});
  }
  write_functions(session, table, all, request.count);
  session.report("{} from the {} over {}, at {}", counted(request.count, "draw"),
                 model_path ? "posterior" : "prior", list_names(names_of(columns)),
                 counted(table.rows(), "row"));
  session.summary() = {{"rows", table.rows()}, {"samples", request.count}, {"inputs", names_of(columns)}};
  if (!session.wants_plot()) return;
  Figure figure;
  for (const Draws& draws : all)
    std::ranges::move(sample_figure(columns, query.inputs, draws.values, draws.target),
                      std::back_inserter(figure));
  session.plot(figure);
}

/// The distribution that --given and --keep leave.
NamedGaussian reduce(NamedGaussian joint, const SampleRequest& request) {
  Indices given;
  std::vector<double> values;
  Names rest = joint.names;
  for (const std::string& text : request.given) {
    for (const auto& [name, value] : parse_assignments("--given", text)) {
      given.push_back(require_name(joint.names, name, "--given: there is no variable"));
      values.push_back(parse_option_number("--given", value));
      if (std::erase(rest, joint.names[given.back()]) == 0)
        throw UsageError("--given names {} twice", quote(name));
    }
  }
  if (rest.empty()) throw UsageError("--given leaves no variable to draw");
  if (!given.empty())
    joint = {rest, condition(joint.gaussian, given, Vector::Map(values.data(), std::ssize(values)))};
  if (request.kept.empty()) return joint;
  Indices kept;
  Names names;
  for (const std::string& name : request.kept) {
    kept.push_back(require_name(joint.names, name, "--keep: there is no free variable"));
    if (find_name(names, name)) throw UsageError("--keep names {} twice", quote(name));
    names.push_back(joint.names[kept.back()]);
  }
  return {names, marginal(joint.gaussian, kept)};
}

Matrix write_densities(Session& session, const NamedGaussian& named, const std::string& path) {
  const Table table = TableReader(path, session.decimal_mark()).read_all();
  Matrix points = table.numbers(table.layout().require(named.names));
  const Vector density = log_density(named.gaussian, points);
  Indices possible = first_indices(table.rows());
  if (const auto off = std::erase_if(possible, [&](Index row) { return !std::isfinite(density(row)); })) {
    session.warn(fmt::format("log_density is empty in {} that the singular covariance rules out",
                             counted(static_cast<Index>(off), "row")));
  }
  session.write_header(extended_header(table.layout(), Names{"log_density"}));
  session.result().write(extended_rows(table, possible, {{"log_density", density(possible)}}));
  session.report("log density of {} at {}", list_names(named.names), counted(table.rows(), "row"));
  return points;
}

/// Returns the first of the draws.
Matrix write_draws(Session& session, const NamedGaussian& named, Index count) {
  const Matrix root = covariance_root(named.gaussian.covariance).root;
  const Index block = kDrawsPerStream * std::max<Index>(1, 1024 / named.gaussian.size());
  session.write_header(CsvText().texts(named.names).end_row().str());
  Matrix shown;
  for (Index first = 0; first < count; first += block) {
    const Matrix draws =
        draw(named.gaussian.mean, root, std::min(block, count - first), session.seed(), first).transpose();
    write_rows(session.result(), draws);
    if (first == 0) shown = draws;
    session.monitor().progress("drawing", static_cast<double>(first) / static_cast<double>(count));
  }
  session.report("{} of {}", counted(count, "draw"), list_names(named.names));
  return shown;
}

void sample_gaussian(Session& session, const SampleRequest& request) {
  if (request.first)
    throw UsageError("--gaussian takes no model or query; for densities use --density {}", *request.first);
  session.begin({request.gaussian, request.density});
  const NamedGaussian named = reduce(read_gaussian(*request.gaussian), request);
  const Matrix points = request.density ? write_densities(session, named, *request.density)
                                        : write_draws(session, named, request.count);
  session.summary() = {{"names", named.names},
                       {"mean", json_list(named.gaussian.mean)},
                       {"covariance", json_rows(named.gaussian.covariance)}};
  if (session.wants_plot()) session.plot(scatter_figure(named.names, points));
}

void run(Session& session, const SampleRequest& request) {
  const Options& options = session.options();
  options.exclude("--gaussian", {"--kernel", "--grid", "--with-noise"});
  options.exclude("--density", {"-n"});
  options.need({"--given", "--keep", "--density"}, "--gaussian");
  options.need({"--mean", "--noise-sd", "--categorical"}, "--kernel");
  options.exclude("--target", {"--kernel", "--gaussian"});
  options.need({"--noise-sd"}, "--with-noise");
  request.gaussian ? sample_gaussian(session, request) : sample_functions(session, request);
}

}  // namespace
}  // namespace gausskit::apps

int main(int argc, char** argv) {
  using namespace gausskit::apps;
  Session session("gp-sample",
                  "Draws functions from a fitted model or a prior, or points from a multivariate Gaussian.",
                  "  gp-fit data/stops.csv -y error_m | gp-sample - data/tomorrow.csv -n 100 --with-noise\n"
                  "  gp-sample --kernel 'rbf(sd=1, length=1)' --mean '0.25*x^2' --grid x=-5:4.8:50 -n 5 "
                  "--plot prior.svg\n"
                  "  gp-sample --gaussian data/gaussian.json --given b=12 -n 5000");
  SampleRequest request;
  declare(session.options(), request);
  return session.run(argc, argv, [&] { run(session, request); });
}
