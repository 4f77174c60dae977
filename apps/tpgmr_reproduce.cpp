#include "common/session.hpp"
#include "gausskit/base/limits.hpp"
#include "gausskit/base/text.hpp"
#include "gausskit/io/frames_file.hpp"
#include "gausskit/io/motion_table.hpp"
#include "gausskit/io/skill_file.hpp"
#include "gausskit/plot/imitation_figures.hpp"

namespace gausskit::apps {
namespace {

struct ReproduceRequest {
  Path skill = "-", frames;
  Situation typed{"1"};
  ReproduceOptions reproduce;
  Names pins;
  bool covariance = false;
  Index samples = 0;
};

/// `head:a=1,b=2`.
std::pair<std::string, std::vector<std::pair<std::string, double>>> parse_labelled(std::string_view option,
                                                                                   const std::string& text,
                                                                                   std::string_view example) {
  const size_t colon = text.rfind(':');
  if (colon == std::string::npos || colon == 0)
    throw UsageError("{} {}: write it like {}", option, quote(text), example);
  std::vector<std::pair<std::string, double>> values;
  for (const auto& [name, value] : parse_assignments(option, text.substr(colon + 1)))
    values.emplace_back(name, parse_option_number(option, value));
  return {text.substr(0, colon), values};
}

void declare(Options& options, ReproduceRequest& request) {
  ReproduceOptions& reproduce = request.reproduce;
  options.text("skill", "FILE", request.skill, "the model from tpgmm-train (default: standard input)");
  options.group("Situation");
  options.advise_on_extras("give frames with --frames, and the output with -o");
  options.text("--frames", "FILE", request.frames, "frames as in training; each entry is one reproduction");
  const auto add_frame = [&](const std::string& text) {
    const auto [name, columns] = parse_labelled("--frame", text, "goal:x=1,y=2,angle=0.5");
    try {
      request.typed.frames.push_back(frame_from_columns(name, columns));
    } catch (const Error& error) {
      throw UsageError("--frame {}: {}", quote(name), error.what());
    }
  };
  options.add("--frame", "NAME:x=V,y=V,...",
              "one frame, with z, angle (radians) or qw, qx, qy, qz as needed; repeat it for each", add_frame,
              true);
  options.names("--pin", request.pins,
                "begin and end exactly at these frames, or none (default: as the demonstrations did)",
                "FRAMES|none");
  const auto add_via = [&](const std::string& text) {
    const auto [phase, values] = parse_labelled("--via", text, "0.5:x=1,y=2");
    reproduce.vias.push_back({parse_option_number("--via's phase", phase, {0, 1}), values});
  };
  options.add("--via", "PHASE:x=V,...", "pass through a point at a phase from 0 to 1; may be repeated",
              add_via, true);
  options.group("Result");
  options.count("--steps", reproduce.steps, 2, limits::reproduction_steps,
                "rows per reproduction (default 200)");
  options.number("--duration", "S", reproduce.duration, kPositive, "default: the demonstrations' mean");
  options.flag("--covariance", request.covariance, "add cov_<a>_<b>");
  options.flag("--velocity", reproduce.with_velocities, "add <column>_vel");
  options.count("-n,--samples", request.samples, 1, 1'000'000'000,
                "draw this many smooth trajectories from the learned variation");
  options.choice("--order", reproduce.order,
                 {{"gmr-first", Order::GmrFirst}, {"product-first", Order::ProductFirst}},
                 "regress in each frame and then multiply (default), or the reverse");
}

void warn_of_short_frames(Session& session, const Reproducer& reproducer,
                          const std::vector<Situation>& situations) {
  for (const Situation& situation : situations) {
    const TimedFrames timed = reproducer.on_clock(situation.frames);
    for (const Frame& frame : situation.frames) {
      if (!frame.moves() || frame.times.back() >= timed.start + 0.98 * timed.duration) continue;
      return session.warn(fmt::format(
          "the frame {} of {} stays put after t = {:.4g}, and the motion lasts {:.4g}; see --duration",
          quote(frame.name), quote(situation.name), frame.times.back() - timed.start, timed.duration));
    }
  }
}

void warn_of_other_units(Session& session, const Skill& skill, const std::vector<Situation>& situations) {
  for (const Situation& situation : situations) {
    for (const Frame& frame : situation.frames) {
      const double apart = (frame.poses[0].b - situation.frames[0].poses[0].b).norm();
      if (apart < 100 * skill.arrangement.extent) continue;
      return session.warn(
          fmt::format("frames of {} are {:.3g} apart, and the demonstrations span {:.3g}; check the units",
                      quote(situation.name), apart, skill.arrangement.extent));
    }
  }
}

void run(Session& session, ReproduceRequest& request) {
  session.options().exclude("--frames", {"--frame"});
  session.begin({request.skill, request.frames});
  const Skill skill = read_skill(*request.skill);
  if (!request.pins.empty()) request.reproduce.pins = request.pins == Names{"none"} ? Names() : request.pins;
  if (!request.frames && request.typed.frames.empty() && !skill.frames.empty()) {
    throw UsageError("the skill needs the frames {}; give them with --frames or --frame",
                     list_names(skill.frames));
  }
  const Reproducer reproducer(skill, request.reproduce);
  std::vector<Situation> situations =
      request.frames ? read_situations(*request.frames, session.decimal_mark()) : std::vector{request.typed};
  for (Situation& situation : situations) situation.frames = reproducer.frames_of(situation);
  warn_of_short_frames(session, reproducer, situations);
  if (skill.arrangement.dimensions > 0) warn_of_other_units(session, skill, situations);

  const MotionTable table(skill, request.samples > 0, request.covariance, request.reproduce.with_velocities);
  const Vector times = reproducer.times();
  const Index each = std::max<Index>(request.samples, 1);
  session.write_header(CsvText().texts(table.header()).end_row().str());
  write_items(session.result(), std::ssize(situations) * each, times.size() * std::ssize(table.header()),
              [&](Index item, CsvText& text) {
                const Situation& situation = situations[item / each];
                const TimedFrames frames = reproducer.on_clock(situation.frames);
                if (request.samples == 0)
                  return table.append(situation.name, std::nullopt, times, reproducer.reproduce(frames),
                                      text);
                table.append(situation.name, item % each + 1, times,
                             reproducer.sample(frames, session.seed(), item), text);
              });

  const Names pinned = reproducer.pinned();
  session.report("{} of {} rows over {:.4g} s{}", counted(std::ssize(situations) * each, "reproduction"),
                 times.size(), reproducer.duration(),
                 pinned.empty() ? "" : ", pinned to " + list_names(pinned));
  session.summary() = {{"situations", situations.size()},
                       {"steps", times.size()},
                       {"duration", reproducer.duration()},
                       {"pinned", pinned}};
  if (!session.wants_plot()) return;
  std::vector<ShownMotion> shown;
  for (const Index s : thinned(std::ssize(situations), 7)) {
    const TimedFrames frames = reproducer.on_clock(situations[s].frames);
    shown.push_back({situations[s].name, situations[s].frames, reproducer.reproduce(frames)});
    for (Index i = 0; i < std::min<Index>(request.samples, 20); ++i)
      shown.back().samples.push_back(reproducer.sample(frames, session.seed(), s * each + i));
  }
  session.plot(reproduction_figure(skill, times, shown));
}

}  // namespace
}  // namespace gausskit::apps

int main(int argc, char** argv) {
  using namespace gausskit::apps;
  Session session(
      "tpgmr-reproduce", "Reproduces a learned motion for new frames.",
      "  tpgmm-train data/pick_place/demos.csv --frames data/pick_place/frames.csv -o skill.json\n"
      "  tpgmr-reproduce skill.json --frames data/pick_place/today.json --velocity --plot path.png -o "
      "path.csv\n"
      "  tpgmm-train data/pick_place/demos.csv --columns x,y |\n"
      "    tpgmr-reproduce --frame start:x=0.3,y=0 --frame goal:x=0.4,y=0.3 --via 0.5:x=0.6 --samples 5");
  ReproduceRequest request;
  declare(session.options(), request);
  return session.run(argc, argv, [&] { run(session, request); });
}
