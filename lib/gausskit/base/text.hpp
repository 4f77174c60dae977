#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "gausskit/base/types.hpp"

namespace gausskit {

/// Without the spaces, tabs and no-break spaces at either end.
std::string_view trim(std::string_view text);

/// The trimmed pieces between separators.
Names split(std::string_view text, char separator);

/// A finite number with a decimal point and an optional sign, correctly rounded; nothing else.
std::optional<double> parse_number(std::string_view text);

bool is_utf8(std::string_view text);

/// The form in which names are compared: case-folded and in Unicode NFKC.
std::string fold_name(std::string_view name);

std::optional<Index> find_name(const Names& names, std::string_view wanted);

/// "did you mean 'x'?" where a name is close to `wanted`, else the choices.
std::string suggest_name(const Names& names, std::string_view wanted);

/// Like find_name, but throws "<what> 'wanted'; did you mean ...".
Index require_name(const Names& names, std::string_view wanted, std::string_view what);

/// In single quotes and cut short, for a message.
std::string quote(std::string_view text);

/// The first few names, separated by commas.
std::string list_names(const Names& names);

/// "1 row", "2 rows".
std::string counted(Index count, std::string_view noun);

}  // namespace gausskit
