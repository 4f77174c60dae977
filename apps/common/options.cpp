#include "common/options.hpp"

#include <CLI/CLI.hpp>
#include <fmt/ranges.h>

#include "common/usage.hpp"
#include "gausskit/base/error.hpp"
#include "gausskit/base/text.hpp"
#include "gausskit/io/output.hpp"
#include "gausskit/io/table/cells.hpp"

namespace gausskit::apps {

double parse_option_number(std::string_view option, std::string_view text, const Range& range) {
  const auto value = parse_number(trim(text));
  if (!value) throw UsageError("{}: {} is not a number", option, quote(text));
  if (*value < range.low || (range.open && *value == range.low)) {
    throw UsageError("{}: {} must be {} {}", option, text, range.open ? "above" : "at least", range.low);
  }
  if (*value > range.high || (range.open && *value == range.high)) {
    throw UsageError("{}: {} must be {} {}", option, text, range.open ? "below" : "at most", range.high);
  }
  return *value;
}

Index parse_option_count(std::string_view option, std::string_view text, Index low, Index high) {
  const double value =
      parse_option_number(option, text, {static_cast<double>(low), static_cast<double>(high)});
  if (value != std::floor(value)) throw UsageError("{}: {} must be a whole number", option, text);
  return static_cast<Index>(value);
}

std::vector<std::pair<std::string, std::string>> parse_assignments(std::string_view option,
                                                                   std::string_view text) {
  std::vector<std::pair<std::string, std::string>> all;
  for (const std::string& piece : split(text, ',')) {
    const Names sides = split(piece, '=');
    if (sides.size() != 2 || sides[0].empty() || sides[1].empty())
      throw UsageError("{}: expected NAME=VALUE, found {}", option, quote(piece));
    all.emplace_back(sides[0], sides[1]);
  }
  return all;
}

Options::Options(const std::string& program, const std::string& description, const std::string& examples)
    : app_(std::make_unique<CLI::App>(description + "\n", program)), examples_(examples) {
  app_->footer("Examples:\n" + examples);
  app_->allow_extras();
  app_->set_help_flag("-h,--help", "print this help");
  app_->set_version_flag("--version", program + " (gausskit) " GAUSSKIT_VERSION, "print the version");
  app_->get_formatter()->column_width(32);
}

Options::~Options() = default;

void Options::add(const std::string& flags, const std::string& value_name, const std::string& help,
                  const Setter& set, bool repeats) {
  const auto callback = [set](const CLI::results_t& values) {
    std::ranges::for_each(values, set);
    return true;
  };
  CLI::Option* option = app_->add_option(flags, callback, help)->type_name(value_name)->group(group_);
  if (repeats) option->take_all();
  if (repeats && !flags.starts_with('-')) option->expected(1, -1)->allow_extra_args();
}

void Options::flag(const std::string& flags, bool& value, const std::string& help) {
  app_->add_flag(flags, value, help)->group(group_);
}

void Options::date_format(std::string& format, const std::string& help) {
  add("--date-format", "FORMAT", help, [&format](const std::string& text) {
    if (text.find('%') == std::string::npos)
      throw UsageError("--date-format {}: write it with the codes of strptime, as in '%d/%m/%Y'",
                       quote(text));
    format = text;
  });
}

void Options::repeated(const std::string& flags, const std::string& value_name, Names& values,
                       const std::string& help) {
  add(
      flags, value_name, help, [&values](const std::string& text) { values.push_back(text); }, true);
}

void Options::names(const std::string& flags, Names& values, const std::string& help,
                    const std::string& value_name) {
  const auto set = [flags, &values](std::string text) {
    Cells cells;
    if (!split_record(text, ',', cells) || std::ranges::any_of(cells, &std::string_view::empty)) {
      throw UsageError("{}: expected names separated by commas", flags);
    }
    values.insert(values.end(), cells.begin(), cells.end());
  };
  add(flags, value_name, help, set, true);
}

void Options::add_choice(const std::string& flags, const Names& words, const std::string& help,
                         const std::function<void(Index)>& set) {
  add(flags, fmt::format("{}", fmt::join(words, "|")), help, [=](const std::string& text) {
    const auto chosen = find_name(words, text);
    if (!chosen)
      throw UsageError("{}: there is no choice {}; {}", flags, quote(text), suggest_name(words, text));
    set(*chosen);
  });
}

bool Options::parse(int argc, char** argv) {
  const auto print = [](const std::string& text) {
    Output("-").write(text);
    return false;
  };
  enum class Page { None, Man, Completion } page = Page::None;
  choice("--print", page, {{"man", Page::Man}, {"completion", Page::Completion}},
         "print the man page or the bash completion");
  try {
    app_->parse(argc, argv);
  } catch (const CLI::CallForHelp&) {
    return print(app_->help());
  } catch (const CLI::CallForVersion& version) {
    return print(std::string(version.what()) + "\n");
  } catch (const CLI::ParseError& error) {
    throw UsageError("{}; see --help", error.what());
  }
  if (page != Page::None)
    return print(page == Page::Man ? format_man_page(usage()) : format_bash_completion(usage()));
  for (const std::string& extra : app_->remaining()) {
    if (extra == "--") continue;
    if (!extra.starts_with('-') || extra == "-")
      throw UsageError("one argument too many, {}; {}", quote(extra), extras_advice_);
    Names known;
    for (const Usage::Entry& entry : usage().entries) {
      if (!entry.flags.empty()) known.push_back(entry.flags.back());
    }
    const std::string name = extra.substr(0, extra.find('='));
    throw UsageError("there is no option {}; {}", quote(name), suggest_name(known, name));
  }
  return true;
}

Usage Options::usage() const {
  Usage usage{app_->get_name(), app_->get_description(), examples_};
  usage.description.pop_back();
  for (const CLI::Option* option : app_->get_options()) {
    Names flags;
    for (const std::string& name : option->get_snames()) flags.push_back("-" + name);
    for (const std::string& name : option->get_lnames()) flags.push_back("--" + name);
    usage.entries.push_back(
        {flags, option->get_type_name(), option->get_name(), option->get_description(), option->get_group()});
  }
  return usage;
}

bool Options::given(const std::string& flag) const { return app_->count(flag) > 0; }

void Options::exclude(const std::string& flag, const Names& others) const {
  for (const std::string& other : others) {
    if (given(flag) && given(other)) throw UsageError("{} and {} do not go together", flag, other);
  }
}

void Options::need(const Names& flags, const std::string& needed) const {
  for (const std::string& flag : flags) {
    if (given(flag) && !given(needed)) throw UsageError("{} needs {}", flag, needed);
  }
}

}  // namespace gausskit::apps
