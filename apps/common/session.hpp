#pragma once

#include <chrono>
#include <list>

#include "common/options.hpp"
#include "gausskit/base/error.hpp"
#include "gausskit/base/monitor.hpp"
#include "gausskit/io/json.hpp"
#include "gausskit/io/output.hpp"
#include "gausskit/io/table/layout_detection.hpp"
#include "gausskit/plot/figure.hpp"

namespace gausskit::apps {

using Path = std::optional<std::string>;

/// One run of a program, and all that the programs share: options, outputs, the report and the exit status.
class Session {
 public:
  Session(const std::string& program, const std::string& description, const std::string& examples);
  Session(const Session&) = delete;

  Options& options() { return options_; }
  const Options& options() const { return options_; }
  /// Parses the command line, runs `work`, and publishes its outputs if it succeeds. Returns the exit status.
  int run(int argc, char** argv, const std::function<void()>& work);

  /// Checks that no output names an input, and opens the outputs. Comes before any reading.
  /// The result, and only it, may replace the input `updated`.
  void begin(std::vector<Path> inputs, const std::vector<Path>& extra_outputs = {}, const Path& updated = {});

  /// The same check for inputs that others name.
  void protect(const Names& inputs) const;

  Output& result() { return *opened(result_path_); }
  /// One of begin()'s extra outputs; null if it has no path.
  Output* opened(const Path& path);
  /// Writes the header of the result, unless --no-header says not to.
  void write_header(const std::string& header);
  bool wants_plot() const { return gnuplot_.has_value(); }
  void plot(const Figure& figure);

  template <class... Args>
  void report(fmt::format_string<Args...> text, Args&&... args) {
    if (!quiet_) print(fmt::format(text, std::forward<Args>(args)...));
  }
  /// Whether the report or the summary goes anywhere.
  bool wants_report() const { return !quiet_ || summary_path_; }
  void warn(const std::string& text);
  const Monitor& monitor() const { return monitor_; }
  Json& summary() { return summary_; }
  void set_exit_status(int status) { status_ = status; }

  std::uint64_t seed() const { return seed_; }
  DecimalMark decimal_mark() const { return decimal_mark_; }

 private:
  void add_shared_options();
  void finish();
  void print(const std::string& line);
  void show_progress(std::string_view task, double fraction);
  double seconds() const;

  std::string program_;
  Options options_;
  Path result_path_ = "-", summary_path_, plot_path_;
  std::uint64_t seed_ = 0;
  std::optional<Index> threads_;
  DecimalMark decimal_mark_ = DecimalMark::Detect;
  bool quiet_ = false, strict_ = false, no_header_ = false;

  std::list<std::pair<std::string, Output>> outputs_;
  std::optional<Gnuplot> gnuplot_;
  Monitor monitor_;
  Json summary_ = Json::object();
  Names warnings_;
  int status_ = 0;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  /// The first bar appears only once the work has proved long.
  double next_progress_ = 0.5;
  bool progress_shown_ = false;
};

}  // namespace gausskit::apps
