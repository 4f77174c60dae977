#include "common/session.hpp"
#include "gausskit/base/limits.hpp"
#include "gausskit/base/text.hpp"
#include "gausskit/imitation/training.hpp"
#include "gausskit/io/demonstration_table.hpp"
#include "gausskit/io/skill_file.hpp"
#include "gausskit/plot/imitation_figures.hpp"

namespace gausskit::apps {
namespace {

struct TrainRequest {
  DemonstrationSource source;
  TrainOptions train;
  bool cv = false;
};

void declare(Options& options, TrainRequest& request) {
  DemonstrationSource& source = request.source;
  TrainOptions& train = request.train;
  options.repeated("demos", "FILE", source.paths,
                   "tables with demo, t, x, y[, z][, qw, qx, qy, qz] (default: standard input)");
  options.group("Data");
  options.text("--frames", "FILE|endpoints|none", source.frames,
               "each demonstration's frames (default: its first and last pose)");
  options.names("--columns", source.columns, "learn only these");
  options.add(
      "--rename", "OURS=THEIRS,...", "map column names, as in x=px,t=stamp",
      [&](const std::string& text) {
        std::ranges::copy(parse_assignments("--rename", text), std::back_inserter(source.renames));
      },
      true);
  options.group("Model (default: chosen by leaving demonstrations out)");
  options.count("-k,--components", train.components, 1, limits::components,
                "the number of components, fitted by EM");
  options.number("--regularization", "V", train.regularization, kNonNegative,
                 "a variance added in frame coordinates");
  options.count("--iterations", train.iterations, 0, 1'000'000,
                "exactly this many EM iterations (default: to convergence)");
  options.choice("--align", train.align, {{"dtw", true}, {"none", false}}, "time alignment");
  options.flag("--classic", train.classic, "the textbook model of positions and nothing else; needs -k");
  options.flag("--cv", request.cv, "report the errors on each demonstration left out");
}

void report_training(Session& session, const Training& training) {
  const Skill& skill = training.skill;
  session.report("{} in {}", counted(skill.demonstrations, "demonstration"),
                 skill.frames.empty() ? "no frames" : "the frames " + list_names(skill.frames));
  session.summary() = {{"demos", skill.demonstrations},
                       {"frames", skill.frames},
                       {"components", skill.channels[0].mixture.size()},
                       {"iterations", training.em.iterations},
                       {"log_likelihood", training.em.log_likelihood}};
  for (size_t g = 0; g < skill.channels.size(); ++g) {
    const Channel& channel = skill.channels[g];
    std::string line = fmt::format("  {}: {}", list_names(channel.group.names),
                                   counted(channel.mixture.size(), "component"));
    Json entry = {{"columns", channel.group.names}, {"components", channel.mixture.size()}};
    if (!skill.classic) {
      const ChannelSettings& chosen = training.settings[g];
      entry.update({{"aligned", chosen.aligned},
                    {"shrinkage", chosen.shrinkage},
                    {"steadiness", chosen.steadiness},
                    {"correction", chosen.correction}});
      if (chosen.aligned) line += ", aligned in time";
    }
    session.report("{}", line);
    session.summary()["groups"].push_back(entry);
  }
  session.report("  log likelihood {:.4f} per sample after {}", training.em.log_likelihood,
                 counted(training.em.iterations, "iteration"));
}

void report_held_out(Session& session, const HeldOutScores& scores) {
  Json& cv = session.summary()["cv"];
  Names parts;
  const auto add = [&](const char* key, std::string_view label, const std::optional<double>& value) {
    cv[key] = value ? Json(*value) : Json();
    if (value) parts.push_back(fmt::format("{} {:.4g}", label, *value));
  };
  add("rmse", "RMSE", scores.rmse);
  add("angle_rmse", "angle RMSE", scores.angle_rmse);
  add("start_error", "start error", scores.start_error);
  add("end_error", "end error", scores.end_error);
  cv["coverage"] = scores.coverage;
  session.report("  each left out: {}; {:.1f}% within 1.96 sd", list_names(parts), 100 * scores.coverage);
}

void run(Session& session, TrainRequest& request) {
  DemonstrationSource& source = request.source;
  session.options().need({"--classic"}, "-k");
  if (request.train.classic && request.train.align == true)
    throw UsageError("--classic does not align; leave out --align dtw");
  if (source.paths.empty()) source.paths = {"-"};
  std::vector<Path> inputs(source.paths.begin(), source.paths.end());
  if (source.frames_are_a_file()) inputs.emplace_back(source.frames);
  session.begin(inputs);
  source.mark = session.decimal_mark();
  source.positions_only = request.train.classic;
  const DemonstrationSet set = read_demonstrations(source, session.monitor());
  if (set.size() == 1 && !request.train.classic)
    session.warn("one demonstration shows no variation, so the sd is a guess: a tenth of the motion's size");
  const Training training = train(set, request.train);
  report_training(session, training);
  if (request.cv) report_held_out(session, leave_one_out(set, request.train, training, session.monitor()));
  if (session.wants_plot()) session.plot(training_figure(set, training.skill));
  session.result().write(format_skill(training.skill));
}

}  // namespace
}  // namespace gausskit::apps

int main(int argc, char** argv) {
  using namespace gausskit::apps;
  Session session("tpgmm-train",
                  "Learns a motion from a few demonstrations, relative to frames such as a start and a goal.",
                  "  tpgmm-train data/pick_place/demos.csv --frames data/pick_place/frames.csv --plot "
                  "skill.png -o skill.json\n"
                  "  tpgmm-train data/pick_place/demos.csv --classic -k 6 --cv -o textbook.json");
  TrainRequest request;
  declare(session.options(), request);
  return session.run(argc, argv, [&] { run(session, request); });
}
