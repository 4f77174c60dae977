#include "gausskit/regression/column.hpp"

#include <algorithm>
#include <cctype>
#include <cmath>

#include "gausskit/base/dates.hpp"
#include "gausskit/base/error.hpp"
#include "gausskit/base/text.hpp"

namespace gausskit {
namespace {

bool starts_word(char c) {
  return std::isalpha(static_cast<unsigned char>(c)) != 0 || c == '_' || (c & 0x80) != 0;
}
bool continues_word(char c) { return starts_word(c) || (c >= '0' && c <= '9') || c == '.'; }

}  // namespace

std::string Column::show(double value) const {
  if (is_category()) return quote(levels.at(static_cast<size_t>(value)));
  return kind == ColumnKind::Date ? format_date(value) : fmt::format("{}", value);
}

Names names_of(const Columns& columns) {
  Names names;
  for (const Column& column : columns) names.push_back(column.name);
  return names;
}

ColumnScales::ColumnScales(const Matrix& inputs)
    : mean(inputs.colwise().mean()),
      sd(inputs.cols()),
      low(inputs.colwise().minCoeff()),
      high(inputs.colwise().maxCoeff()) {
  for (Index c = 0; c < inputs.cols(); ++c) {
    // Values a few rounding errors apart, such as 0.3 and 0.1 + 0.2, are one value.
    const bool varies = high(c) - low(c) > 1e-15 * std::abs(high(c));
    sd(c) = varies ? std::sqrt((inputs.col(c).array() - mean(c)).square().mean()) : 0;
  }
}

std::string column_syntax(const std::string& name) {
  if (!name.empty() && starts_word(name[0]) && std::ranges::all_of(name, continues_word)) return name;
  std::string text = "\"";
  for (const char c : name) text.append(c == '"' ? 2 : 1, c);
  return text + '"';
}

std::string take_name(std::string_view& text) {
  std::string name;
  if (text.starts_with('"')) {
    for (size_t i = 1; i < text.size(); ++i) {
      if (text[i] == '"' && (++i == text.size() || text[i] != '"')) {
        if (name.empty()) throw UsageError("a name in double quotes is empty");
        text.remove_prefix(i);
        return name;
      }
      name += text[i];
    }
    throw UsageError("the double quote in {} is not closed", quote(text));
  }
  if (text.empty() || !starts_word(text[0])) return name;
  name.assign(text.begin(), std::ranges::find_if_not(text, continues_word));
  text.remove_prefix(name.size());
  return name;
}

}  // namespace gausskit
