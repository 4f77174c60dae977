#include "gausskit/base/dates.hpp"

#include <array>
#include <chrono>
#include <cmath>
#include <cstring>
#include <ctime>

#include "gausskit/base/error.hpp"
#include "gausskit/base/text.hpp"

namespace gausskit {
namespace {

namespace chrono = std::chrono;
constexpr double kSecondsPerDay = 86'400;

class DateReader {
 public:
  explicit DateReader(const char* text) : at_(text) {
    fields_.tm_year = 70;
    fields_.tm_mday = 1;
  }

  /// Moves on, and keeps the fields, only if all of `format` matches.
  bool accept(const char* format) {
    std::tm fields = fields_;
    const char* const end = strptime(at_, format, &fields);
    if (end != nullptr) std::tie(at_, fields_) = std::tie(end, fields);
    return end != nullptr;
  }

  bool at_end() const { return *at_ == 0; }

  /// Reads what may follow a date.
  std::optional<double> finish() {
    double fraction = 0;
    if (!at_end() && (accept("T%H:%M") || accept(" %H:%M") || accept(", %H:%M"))) accept(":%S");
    if (*at_ == '.' || *at_ == ',') {
      for (double place = 0.1; *++at_ >= '0' && *at_ <= '9'; place /= 10) fraction += place * (*at_ - '0');
    }
    const bool morning = !at_end() && (accept(" AM") || accept(" am"));
    if (morning || (!at_end() && (accept(" PM") || accept(" pm"))))
      fields_.tm_hour = fields_.tm_hour % 12 + (morning ? 0 : 12);
    if (!at_end() && !accept(" UTC")) accept(" GMT");
    if (!at_end()) accept("%z");
    const chrono::year_month_day day{chrono::year(fields_.tm_year + 1900), chrono::month(fields_.tm_mon + 1),
                                     chrono::day(fields_.tm_mday)};
    // %Y would take the 24 of 05/03/24 for the year 24.
    if (!at_end() || !day.ok() || day.year() < chrono::year(1000)) return std::nullopt;
    const long seconds = 86'400 * chrono::sys_days(day).time_since_epoch().count() + 3600L * fields_.tm_hour +
                         60L * fields_.tm_min + fields_.tm_sec - fields_.tm_gmtoff;
    return (static_cast<double>(seconds) + fraction) / kSecondsPerDay;
  }

 private:
  const char* at_;
  std::tm fields_{};
};

}  // namespace

std::optional<double> parse_date(std::string_view text, const std::string& format) {
  std::array<char, 100> terminated{};
  text = trim(text);
  if (text.empty() || text.size() >= terminated.size()) return std::nullopt;
  text.copy(terminated.data(), text.size());
  if (DateReader reader(terminated.data()); !format.empty() && reader.accept(format.c_str())) {
    if (const auto days = reader.finish()) return days;
  }
  DateReader reader(terminated.data());
  const bool iso = reader.accept("%Y-%m-%d") || (text.size() == 7 && reader.accept("%Y-%m")) ||
                   (text.find('T') == 8 && reader.accept("%Y%m%dT%H%M%S"));
  return iso ? reader.finish() : std::nullopt;
}

const Names& common_date_formats() {
  static const Names formats = {"%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d-%m-%Y", "%m-%d-%Y",
                                "%Y/%m/%d", "%Y.%m.%d", "%d %b %Y", "%d-%b-%Y", "%b %d, %Y",
                                "%b %d %Y", "%d/%m/%y", "%m/%d/%y", "%y/%m/%d", "%d-%m-%y",
                                "%m-%d-%y", "%y-%m-%d", "%d.%m.%y", "%d-%b-%y", "%b %Y"};
  return formats;
}

std::optional<double> parse_date_if_clear(std::string_view text, const std::string& format) {
  std::optional<double> days = parse_date(text, format);
  if (days || !format.empty()) return days;
  for (const std::string& common : common_date_formats()) {
    const auto reading = parse_date(text, common);
    if (reading && days && *reading != *days) return std::nullopt;
    if (reading) days = reading;
  }
  return days;
}

std::optional<std::string_view> zone_of(std::string_view text) {
  const size_t time = text.find(':');
  if (time == std::string_view::npos) return std::nullopt;
  return text.substr(std::min(text.find_first_of("ZUG+-", time), text.size()));
}

std::string format_date(double days, bool with_time) {
  const chrono::sys_time<chrono::milliseconds> moment(
      chrono::milliseconds(std::llround(1000 * kSecondsPerDay * days)));
  const auto midnight = chrono::floor<chrono::days>(moment);
  const chrono::year_month_day day(midnight);
  std::string text = fmt::format("{:04}-{:02}-{:02}", static_cast<int>(day.year()),
                                 static_cast<unsigned>(day.month()), static_cast<unsigned>(day.day()));
  if (moment == midnight && !with_time) return text;
  const chrono::hh_mm_ss time(moment - midnight);
  text +=
      fmt::format("T{:02}:{:02}:{:02}", time.hours().count(), time.minutes().count(), time.seconds().count());
  return time.subseconds().count() == 0 ? text : text + fmt::format(".{:03}", time.subseconds().count());
}

}  // namespace gausskit
