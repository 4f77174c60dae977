#include "common/session.hpp"

#include <malloc.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <csignal>
#include <filesystem>

#include "gausskit/base/parallel.hpp"

namespace gausskit::apps {
namespace {

/// Unpublished files, which a signal must not leave behind.
std::array<std::atomic<const char*>, 8> temporaries;

void remove_temporaries_and_die(int number) {
  for (const auto& path : temporaries) {
    if (path != nullptr) unlink(path);
  }
  std::signal(number, SIG_DFL);
  std::raise(number);
}

void prepare_process() {
  for (const int number : {SIGINT, SIGTERM, SIGHUP, SIGPIPE}) {
    // Keep what nohup ignores. A closed pipe always ends the program, and quietly.
    if (std::signal(number, remove_temporaries_and_die) == SIG_IGN && number != SIGPIPE)
      std::signal(number, SIG_IGN);
  }
  std::signal(SIGXFSZ, SIG_IGN);
  // Reuse work buffers of up to 32 MB instead of faulting in fresh pages for each.
  mallopt(M_MMAP_THRESHOLD, 32 << 20);
  mallopt(M_TRIM_THRESHOLD, 64 << 20);
}

/// What tells regular files apart, and those yet to be made; nothing for pipes and devices.
std::optional<std::string> file_identity(const std::string& path, int standard_stream) {
  struct stat status {};
  if ((path == "-" ? fstat(standard_stream, &status) : stat(path.c_str(), &status)) != 0) {
    std::error_code ignored;
    return std::filesystem::weakly_canonical(std::filesystem::absolute(path, ignored), ignored);
  }
  if (!S_ISREG(status.st_mode)) return std::nullopt;
  return fmt::format("{}:{}", status.st_dev, status.st_ino);
}

bool is_standard_output(const std::string& path) { return path == "-" || path == "/dev/stdout"; }

}  // namespace

Session::Session(const std::string& program, const std::string& description, const std::string& examples)
    : program_(program), options_(program, description, examples) {
  monitor_.warn = [this](const std::string& text) { warn(text); };
  monitor_.progress = [this](std::string_view task, double fraction) { show_progress(task, fraction); };
}

void Session::add_shared_options() {
  options_.group("Shared by all gausskit programs");
  options_.text("-o,--output", "FILE", result_path_,
                "the result, whole or not at all (default: standard output)");
  options_.text("--summary", "FILE", summary_path_, "the report as JSON");
  options_.text("--plot", "FILE", plot_path_, "a picture: .svg, .png or .pdf");
  options_.count("--seed", seed_, 0, Index{1} << 53, "seed for random choices (default 0)");
  options_.count("--threads", threads_, 1, 1024, "default: every CPU; the result is the same for any number");
  options_.choice("--decimal", decimal_mark_, {{"point", DecimalMark::Point}, {"comma", DecimalMark::Comma}},
                  "the decimal mark of input tables (default: detected)");
  options_.flag("--no-header", no_header_, "leave the header out of a CSV result");
  options_.flag("--strict", strict_, "a warning is an error");
  options_.flag("-q,--quiet", quiet_, "only warnings and errors on standard error");
}

int Session::run(int argc, char** argv, const std::function<void()>& work) {
  const auto fail = [&](const char* message, int status) {
    print(fmt::format("{}: error: {}", program_, message));
    status_ = status;
  };
  try {
    prepare_process();
    add_shared_options();
    if (!options_.parse(argc, argv)) return 0;
    if (threads_) set_thread_count(static_cast<int>(*threads_));
    work();
    finish();
  } catch (const UsageError& error) {
    fail(error.what(), 2);
  } catch (const std::bad_alloc&) {
    fail("out of memory", 1);
  } catch (const std::exception& error) {
    fail(error.what(), 1);
  }
  std::ranges::fill(temporaries, nullptr);
  outputs_.clear();
  return status_;
}

void Session::begin(std::vector<Path> inputs, const std::vector<Path>& extra_outputs, const Path& updated) {
  inputs.push_back(updated);
  const Index piped = std::ranges::count(inputs, "-");
  if (piped > 1) throw UsageError("only one input can come from standard input; name a file for the other");
  if (piped == 1 && isatty(STDIN_FILENO) != 0)
    throw UsageError("name an input file or pipe one in; see --help");
  std::vector<Path> paths = {result_path_, summary_path_, plot_path_};
  paths.insert(paths.end(), extra_outputs.begin(), extra_outputs.end());
  std::erase(paths, std::nullopt);
  for (auto path = paths.begin(); path != paths.end(); ++path) {
    if ((*path)->empty()) throw UsageError("an output has an empty name");
    const auto identity = file_identity(**path, STDOUT_FILENO);
    for (const Path& input : inputs) {
      if (&input == &inputs.back() && path == paths.begin() && !is_standard_output(**path)) continue;
      if (input && identity && identity == file_identity(*input, STDIN_FILENO)) {
        throw UsageError("the output {} is also an input; write to another file", **path);
      }
    }
    for (auto earlier = paths.begin(); earlier != path; ++earlier) {
      const bool both_standard = is_standard_output(**path) && is_standard_output(**earlier);
      if (both_standard || (identity && identity == file_identity(**earlier, STDOUT_FILENO))) {
        throw UsageError("two outputs go to {}; give each its own file",
                         both_standard ? "standard output" : **path);
      }
    }
  }
  if (plot_path_) gnuplot_.emplace(*plot_path_);
  for (const Path& path : paths) {
    const Output& output = outputs_.emplace_back(*path, *path).second;
    temporaries.at(outputs_.size() - 1) = output.temporary().c_str();
  }
}

void Session::protect(const Names& inputs) const {
  for (const auto& output : outputs_) {
    const auto identity = file_identity(output.first, STDOUT_FILENO);
    if (identity && std::ranges::any_of(inputs, [&](const std::string& input) {
          return file_identity(input, STDIN_FILENO) == identity;
        }))
      throw UsageError("the output {} is also an input; write to another file", output.first);
  }
}

Output* Session::opened(const Path& path) {
  const auto found = std::ranges::find_if(outputs_, [&](const auto& entry) { return entry.first == path; });
  return found == outputs_.end() ? nullptr : &found->second;
}

void Session::write_header(const std::string& header) {
  if (!no_header_) result().write(header);
}

void Session::plot(const Figure& figure) { opened(plot_path_)->write(gnuplot_->draw(figure)); }

void Session::warn(const std::string& text) {
  if (strict_) throw Error("{} (an error with --strict)", text);
  warnings_.push_back(text);
  print(fmt::format("{}: warning: {}", program_, text));
}

void Session::finish() {
  if (progress_shown_) std::fputs("\r\033[K", stderr);
  if (Output* output = opened(summary_path_)) {
    summary_["seconds"] = seconds();
    summary_["warnings"] = warnings_;
    output->write(format_json(summary_));
  }
  for (auto& entry : outputs_) entry.second.close();
  // The result goes last: to make, it is the sign that all is done.
  for (auto entry = outputs_.rbegin(); entry != outputs_.rend(); ++entry) entry->second.publish();
}

void Session::print(const std::string& line) {
  std::string plain = line;  // Users' text must not break the line or steer the terminal.
  std::ranges::replace_if(
      plain, [](char c) { return static_cast<unsigned char>(c) < ' '; }, ' ');
  std::fputs(fmt::format("{}{}\n", std::exchange(progress_shown_, false) ? "\r\033[K" : "", plain).c_str(),
             stderr);
}

void Session::show_progress(std::string_view task, double fraction) {
  if (quiet_ || seconds() < next_progress_ || isatty(STDERR_FILENO) == 0) return;
  next_progress_ = seconds() + 0.1;
  progress_shown_ = true;
  const std::string bar =
      fraction < 0 ? ""
                   : fmt::format(" [{:<30}] {:3.0f}%", std::string(static_cast<size_t>(30 * fraction), '#'),
                                 100 * fraction);
  std::fputs(fmt::format("\r\033[K{}{}", task, bar).c_str(), stderr);
}

double Session::seconds() const {
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
}

}  // namespace gausskit::apps
