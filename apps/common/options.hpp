#pragma once

#include <functional>
#include <limits>
#include <memory>
#include <optional>

#include "common/usage.hpp"

namespace CLI {
class App;
}

namespace gausskit::apps {

/// The values that a numeric option takes.
struct Range {
  double low = -1e100;
  double high = 1e100;
  /// Whether the ends themselves are excluded.
  bool open = false;
};
constexpr Range kPositive{0, 1e100, true};
constexpr Range kNonNegative{0, 1e100};

double parse_option_number(std::string_view option, std::string_view text, const Range& range = {});
Index parse_option_count(std::string_view option, std::string_view text, Index low, Index high);

/// `a=1,b=2` as its names and values.
std::vector<std::pair<std::string, std::string>> parse_assignments(std::string_view option,
                                                                   std::string_view text);

/// A program's command line. Only its source includes CLI11, which is slow to compile.
class Options {
 public:
  using Setter = std::function<void(const std::string&)>;

  Options(const std::string& program, const std::string& description, const std::string& examples);
  ~Options();

  /// What to say when there is one argument too many.
  void advise_on_extras(const std::string& advice) { extras_advice_ = advice; }
  /// Later options stand under this heading in the help.
  void group(const std::string& heading) { group_ = heading; }

  /// `flags` is as in "-o,--output", or a plain word for a positional argument.
  void add(const std::string& flags, const std::string& value_name, const std::string& help,
           const Setter& set, bool repeats = false);
  void flag(const std::string& flags, bool& value, const std::string& help);
  template <class Target>
  void text(const std::string& flags, const std::string& value_name, Target& value, const std::string& help) {
    add(flags, value_name, help, [&value](const std::string& text) { value = text; });
  }
  template <class Target>
  void number(const std::string& flags, const std::string& value_name, Target& value, Range range,
              const std::string& help) {
    add(flags, value_name, help,
        [=, &value](const std::string& text) { value = parse_option_number(flags, text, range); });
  }
  template <class Target>
  void count(const std::string& flags, Target& value, Index low, Index high, const std::string& help) {
    add(flags, "N", help,
        [=, &value](const std::string& text) { value = parse_option_count(flags, text, low, high); });
  }
  /// One of several words, each of which stands for a value.
  template <class Value>
  void choice(const std::string& flags, Value& value,
              const std::vector<std::pair<std::string, std::type_identity_t<Value>>>& choices,
              const std::string& help) {
    Names words;
    for (const auto& entry : choices) words.push_back(entry.first);
    add_choice(flags, words, help, [choices, &value](Index chosen) { value = choices[chosen].second; });
  }
  void date_format(std::string& format, const std::string& help);
  /// May be repeated; each use is one entry.
  void repeated(const std::string& flags, const std::string& value_name, Names& values,
                const std::string& help);
  /// Names separated by commas, in double quotes if they have one; may be repeated.
  void names(const std::string& flags, Names& values, const std::string& help,
             const std::string& value_name = "COLS");

  /// False if it printed the help or the like. Throws UsageError.
  bool parse(int argc, char** argv);
  bool given(const std::string& flag) const;
  /// Throws if `flag` was given together with one of `others`.
  void exclude(const std::string& flag, const Names& others) const;
  /// Throws if one of `flags` was given without `needed`.
  void need(const Names& flags, const std::string& needed) const;

 private:
  void add_choice(const std::string& flags, const Names& words, const std::string& help,
                  const std::function<void(Index)>& set);

  Usage usage() const;

  std::unique_ptr<CLI::App> app_;
  std::string examples_, extras_advice_ = "see --help";
  std::string group_ = "Options";
};

}  // namespace gausskit::apps
