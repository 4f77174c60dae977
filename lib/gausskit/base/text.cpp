#include "gausskit/base/text.hpp"

#include <fmt/ranges.h>
#include <utf8proc.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstdlib>
#include <memory>

#include "gausskit/base/error.hpp"

namespace gausskit {
namespace {

const utf8proc_uint8_t* as_bytes(std::string_view text) {
  return reinterpret_cast<const utf8proc_uint8_t*>(text.data());
}

/// Levenshtein distance.
Index edit_distance(std::string_view a, std::string_view b) {
  Indices row = first_indices(std::ssize(b) + 1);
  for (const char letter : a) {
    Index diagonal = row[0]++;
    for (Index j = 0; j < std::ssize(b); ++j) {
      const Index replaced = diagonal + (letter == b[j] ? 0 : 1);
      diagonal = std::exchange(row[j + 1], std::min({replaced, row[j] + 1, row[j + 1] + 1}));
    }
  }
  return row.back();
}

}  // namespace

std::string_view trim(std::string_view text) {
  constexpr std::string_view no_break = "\u00a0";
  const auto blank = [](char c) { return c == ' ' || c == '\t'; };
  while (!text.empty()) {
    if (blank(text.front())) {
      text.remove_prefix(1);
    } else if (blank(text.back())) {
      text.remove_suffix(1);
    } else if (text.starts_with(no_break)) {
      text.remove_prefix(no_break.size());
    } else if (text.ends_with(no_break)) {
      text.remove_suffix(no_break.size());
    } else {
      break;
    }
  }
  return text;
}

Names split(std::string_view text, char separator) {
  Names pieces;
  for (size_t begin = 0; begin <= text.size();) {
    const size_t end = std::min(text.find(separator, begin), text.size());
    pieces.emplace_back(trim(text.substr(begin, end - begin)));
    begin = end + 1;
  }
  return pieces;
}

std::optional<double> parse_number(std::string_view text) {
  constexpr std::string_view typeset_minus = "\u2212";
  const bool negated = text.starts_with(typeset_minus);
  if (negated || text.starts_with('+')) {
    text.remove_prefix(negated ? typeset_minus.size() : 1);
    if (text.starts_with('-')) return std::nullopt;
  }
  double value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || end != text.data() + text.size() || !std::isfinite(value)) return std::nullopt;
  return negated ? -value : value;
}

bool is_utf8(std::string_view text) {
  return std::ranges::all_of(text, [](char c) { return (c & 0x80) == 0; }) ||
         utf8proc_decompose(as_bytes(text), std::ssize(text), nullptr, 0, UTF8PROC_STABLE) >= 0;
}

std::string fold_name(std::string_view name) {
  name = trim(name);
  utf8proc_uint8_t* folded = nullptr;
  const auto options = static_cast<utf8proc_option_t>(UTF8PROC_STABLE | UTF8PROC_COMPOSE | UTF8PROC_COMPAT |
                                                      UTF8PROC_CASEFOLD | UTF8PROC_IGNORE);
  const auto size = utf8proc_map(as_bytes(name), std::ssize(name), &folded, options);
  if (size < 0) throw Error("the name {} is not UTF-8 text", quote(name));
  const std::unique_ptr<void, decltype(&std::free)> owner(folded, &std::free);
  return {reinterpret_cast<const char*>(folded), static_cast<size_t>(size)};
}

std::optional<Index> find_name(const Names& names, std::string_view wanted) {
  auto found = std::ranges::find(names, wanted);
  if (found == names.end()) found = std::ranges::find(names, fold_name(wanted), fold_name);
  if (found == names.end()) return std::nullopt;
  return found - names.begin();
}

std::string suggest_name(const Names& names, std::string_view wanted) {
  constexpr size_t compared = 100;
  const std::string folded = fold_name(wanted).substr(0, compared);
  const std::string* nearest = nullptr;
  Index least = std::ssize(folded) / 2 + 1;
  for (const std::string& name : names) {
    const std::string other = fold_name(name).substr(0, compared);
    const bool abbreviates = folded.size() > 2 && other.starts_with(folded);
    const Index distance = abbreviates ? 1 : edit_distance(folded, other);
    if (distance < least) {
      least = distance;
      nearest = &name;
    }
  }
  if (nearest != nullptr && nearest->find(',') != std::string::npos)
    return fmt::format("did you mean '\"{}\"'?", *nearest);
  if (nearest != nullptr) return fmt::format("did you mean {}?", quote(*nearest));
  return names.empty() ? "there are none" : fmt::format("choose from {}", list_names(names));
}

Index require_name(const Names& names, std::string_view wanted, std::string_view what) {
  if (const auto found = find_name(names, wanted)) return *found;
  throw Error("{} {}; {}", what, quote(wanted), suggest_name(names, wanted));
}

std::string quote(std::string_view text) {
  size_t size = std::min<size_t>(text.size(), 60);
  while (size > 0 && size < text.size() && (text[size] & 0xC0) == 0x80) --size;  // Keep characters whole.
  std::string shown(text.substr(0, size));
  std::ranges::replace(shown, '\0', ' ');
  return fmt::format("'{}{}'", shown, size < text.size() ? "..." : "");
}

std::string list_names(const Names& names) {
  const Index shown = std::min<Index>(std::ssize(names), 20);
  const Index more = std::ssize(names) - shown;
  return fmt::format("{}{}", fmt::join(names.begin(), names.begin() + shown, ", "),
                     more > 0 ? fmt::format(" and {} more", more) : "");
}

std::string counted(Index count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

}  // namespace gausskit
