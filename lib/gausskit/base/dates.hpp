#pragma once

#include <optional>
#include <string_view>

#include "gausskit/base/types.hpp"

/// Dates and timestamps, as days since 1970-01-01 in UTC.
namespace gausskit {

/// Reads ISO 8601, or what strptime's `format` matches. Either may be followed by a time of day and a zone.
std::optional<double> parse_date(std::string_view text, const std::string& format = "");

/// The formats that are recognised without being named. Several may fit one text and disagree.
const Names& common_date_formats();

/// Without a format: ISO 8601, or else the day on which all common formats that fit agree.
std::optional<double> parse_date_if_clear(std::string_view text, const std::string& format);

/// What follows the time of day in a timestamp, such as Z or +02:00; nothing if there is no time of day.
std::optional<std::string_view> zone_of(std::string_view text);

/// In ISO 8601, to the millisecond; the time of day is left out at midnight unless `with_time`.
std::string format_date(double days, bool with_time = false);

}  // namespace gausskit
