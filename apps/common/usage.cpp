#include "common/usage.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "gausskit/base/text.hpp"

namespace gausskit::apps {
namespace {

/// With the characters that troff would act on or prettify escaped.
std::string troff(std::string_view text) {
  std::string escaped = "\\&";
  for (const char c : text) {
    escaped += c == '\\'   ? "\\e"
               : c == '-'  ? "\\-"
               : c == '\'' ? "\\(aq"
               : c == '^'  ? "\\(ha"
               : c == '~'  ? "\\(ti"
               : c == '\n' ? "\n\\&"
                           : std::string(1, c);
  }
  return escaped;
}

}  // namespace

std::string format_man_page(const Usage& usage) {
  std::string synopsis = fmt::format(".B {}\n[options]", troff(usage.program));
  std::string options;
  std::string group;
  for (const Usage::Entry& entry : usage.entries) {
    if (entry.flags.empty()) synopsis += fmt::format(" [{}]", entry.name);
    if (std::exchange(group, entry.group) != entry.group && entry.group != "Options")
      options += fmt::format(".SS {}\n", entry.group);
    const std::string heading =
        entry.flags.empty() ? entry.name : fmt::format("{}", fmt::join(entry.flags, ", "));
    options += fmt::format(".TP\n\\fB{}\\fR \\fI{}\\fR\n{}\n", troff(heading), troff(entry.value),
                           troff(entry.help));
  }
  return fmt::format(".TH {0} 1 \"\" \"gausskit " GAUSSKIT_VERSION
                     "\"\n.SH NAME\n{0} \\- {1}\n.SH SYNOPSIS\n{2}\n.SH OPTIONS\n{3}"
                     ".SH EXIT STATUS\n0 done; 1 bad input or a failed computation; 2 wrong usage; 3 a "
                     "planning problem left unsolved.\n"
                     ".SH EXAMPLES\nThe folder data is installed in share/gausskit.\n.PP\n.nf\n{4}\n.fi\n"
                     ".SH SEE ALSO\nThe manual, which starts at share/doc/gausskit/README.md.\n",
                     usage.program, troff(usage.description), synopsis, options, troff(usage.examples));
}

std::string format_bash_completion(const Usage& usage) {
  Names flags;
  std::string cases;
  for (const Usage::Entry& entry : usage.entries) {
    flags.insert(flags.end(), entry.flags.begin(), entry.flags.end());
    Names words = split(entry.value, '|');
    if (words.size() < 2) continue;
    // Capitals stand for a value of the user's.
    std::erase_if(words, [](const std::string& word) { return std::isupper(word[0]) != 0; });
    cases += fmt::format("    {}) words='{}' ;;\n", fmt::join(entry.flags, "|"), fmt::join(words, " "));
  }
  return fmt::format(
      "_{0}() {{\n  local words=''\n  [[ $2 != -* ]] || words='{1}'\n  case $3 in\n{2}  esac\n"
      "  mapfile -t COMPREPLY < <(compgen -W \"$words\" -- \"$2\")\n}}\ncomplete -o default -F _{0} {0}\n",
      usage.program, fmt::join(flags, " "), cases);
}

}  // namespace gausskit::apps
