#include "common/regression_report.hpp"

#include <fmt/ranges.h>

#include "gausskit/base/statistics.hpp"
#include "gausskit/base/text.hpp"
#include "gausskit/io/gp_model_file.hpp"
#include "gausskit/regression/kernels/description.hpp"

namespace gausskit::apps {
namespace {

constexpr Index kMostListed = 8;

std::string noise_in_words(const Model& model) {
  const Hyperparameters& found = model.hyperparameters;
  const Dataset& data = model.data;
  if (model.link == TargetLink::Probit) return fmt::format("classes {}", list_names(data.target.levels));
  if (!data.noise_column.empty()) return fmt::format("noise sd from {}", data.noise_column);
  std::string text = fmt::format("noise sd {:.4g}{}", found.noise_sd,
                                 model.link == TargetLink::Log ? " of the logarithm" : "");
  if (model.noise_shape) {
    const Vector sds = found.noise_sd *
                       model.noise_shape->at(data.inputs(thinned(data.size(), 5000), Eigen::all)).cwiseSqrt();
    text += fmt::format(", varying with the inputs from {:.3g} to {:.3g}", sds.minCoeff(), sds.maxCoeff());
  }
  return text +
         (found.jitter_sd > 0 ? fmt::format(" (jitter sd {:.2g} against rounding)", found.jitter_sd) : "");
}

Json report_importance(Session& session, const Model& model) {
  const Vector shares = input_importance(model);
  Json ranked = Json::array();
  Names parts;
  for (const Index c : sorting_order(-shares)) {
    const std::string& name = model.data.columns[c].name;
    ranked.push_back({{"input", name}, {"share", shares(c)}});
    if (std::ssize(parts) < kMostListed) parts.push_back(fmt::format("{} {:.0f}%", name, 100 * shares(c)));
  }
  session.report("  inputs by how much they matter (shares overlap): {}{}", fmt::join(parts, ", "),
                 shares.size() > kMostListed ? ", ..." : "");
  return ranked;
}

Json report_slips(Session& session, const std::vector<Slip>& slips) {
  Json listed = Json::array();
  Names parts;
  for (const Slip& slip : slips) {
    listed.push_back({{"line", slip.line}, {"value", slip.value}, {"expected", slip.expected}});
    if (std::ssize(parts) < 5)
      parts.push_back(fmt::format("line {} has {} where about {:.5g} was expected", slip.line, slip.value,
                                  slip.expected));
  }
  if (slips.size() > parts.size())
    parts.push_back(fmt::format("{} more are in the summary", slips.size() - parts.size()));
  if (!slips.empty()) session.report("  possible slips: {}", fmt::join(parts, "; "));
  return listed;
}

}  // namespace

Json report_scores(Session& session, const std::string& heading, const Scores& scores, TargetLink link,
                   std::optional<double> level) {
  if (link == TargetLink::Probit) {
    session.report("  {}: accuracy {:.1f}%, log loss {:.3f}", heading, 100 * scores.accuracy(),
                   scores.log_loss());
    return {{"accuracy", scores.accuracy()}, {"log_loss", scores.log_loss()}, {"brier", scores.brier()}};
  }
  Json json = {{"rmse", scores.rmse()}, {"mae", scores.mae()}};
  std::string line = fmt::format("  {}: RMSE {:.4g}, MAE {:.4g}", heading, scores.rmse(), scores.mae());
  if (level) {
    json.update({{"nlpd", scores.nlpd()}, {"crps", scores.crps()}, {"coverage", scores.coverage()}});
    line += fmt::format(", NLPD {:.3f}, CRPS {:.4g}, {:.4g}% intervals cover {:.1f}%", scores.nlpd(),
                        scores.crps(), 100 * *level, 100 * scores.coverage());
  }
  session.report("{}", line);
  return json;
}

Json report_fit(Session& session, const Fit& fit, bool searched) {
  const Model& model = fit.model;
  const Dataset& data = model.data;
  const Kernel& kernel = model.hyperparameters.kernel;
  Json target = describe_target(model);
  target.update({{"evaluations", fit.evaluations}, {"converged", fit.converged}});
  session.report("{} from {}: {}, {} method ({})", data.target.name, list_names(names_of(data.columns)),
                 counted(data.size(), "row"), model.method->name(), fit.method_reason);
  if (searched) {
    target["structure"] = describe_kernel(kernel, data.columns, ColumnScales(data.inputs));
    session.report("  found {}", target["structure"].get<std::string>());
  }
  session.report("  kernel: {}", kernel.to_string(data.columns, 4));
  const std::string kind = model.method->likelihood_kind(kernel);
  session.report("  {}, log marginal likelihood {:.2f}{}", noise_in_words(model),
                 model.solution.log_likelihood, kind == "exact" ? "" : " (" + kind + ")");
  if (model.link != TargetLink::Probit && data.size() > 10 && has_two_values(data.targets))
    session.report("  {} has only two values; for their probabilities, use --likelihood bernoulli",
                   data.target.name);
  if (!session.wants_report()) return target;
  if (data.columns.size() > 1) target["importance"] = report_importance(session, model);
  target["slips"] = report_slips(session, fit.slips);
  target["determined_by"] = Json::array();
  for (const Index c : telltale_inputs(data)) {
    target["determined_by"].push_back(data.columns[c].name);
    session.report(
        "  {} alone all but determines {}; if it is not known in advance, leave it out with --ignore",
        data.columns[c].name, data.target.name);
  }
  return target;
}

}  // namespace gausskit::apps
