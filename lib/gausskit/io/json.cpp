#include "gausskit/io/json.hpp"

#include <algorithm>
#include <cmath>
#include <sstream>
#include <unordered_set>

#include "gausskit/base/error.hpp"
#include "gausskit/base/limits.hpp"
#include "gausskit/base/text.hpp"

namespace gausskit {
namespace {

/// Builds the documents like the library's own parser, but bounds the nesting, refuses duplicate
/// keys, and takes linear time over an object with many keys.
class JsonBuilder : public nlohmann::json_sax<Json> {
 public:
  JsonBuilder(std::string_view text, const std::string& file) : text_(text), file_(file) {}

  std::vector<Json> parse_all() {
    std::istringstream stream{std::string(text_)};
    while (!(stream >> std::ws).eof()) {
      start_ = static_cast<size_t>(stream.tellg());
      Json::sax_parse(stream, this, Json::input_format_t::json, false);
    }
    return std::move(values_);
  }

  bool null() override { return add(nullptr); }
  bool boolean(bool value) override { return add(value); }
  bool number_integer(number_integer_t value) override { return add(value); }
  bool number_unsigned(number_unsigned_t value) override { return add(value); }
  bool number_float(number_float_t value, const string_t& /*text*/) override { return add(value); }
  bool string(string_t& value) override { return add(std::move(value)); }
  bool binary(binary_t& /*value*/) override { return false; }
  bool start_object(size_t /*size*/) override { return open(); }
  bool start_array(size_t /*size*/) override { return open(); }

  bool key(string_t& name) override {
    open_.back().keys.push_back(std::move(name));
    return true;
  }

  bool end_array() override {
    Json list(std::move(open_.back().values));
    open_.pop_back();
    return add(std::move(list));
  }

  bool end_object() override {
    Container& container = open_.back();
    Json::object_t members;
    members.reserve(container.keys.size());
    std::unordered_set<std::string_view> seen;
    for (size_t i = 0; i < container.keys.size(); ++i) {
      if (!seen.insert(container.keys[i]).second)
        throw Error("{}: the key {} stands twice in one object", file_, quote(container.keys[i]));
      members.emplace_back(container.keys[i], std::move(container.values[i]));
    }
    open_.pop_back();
    return add(std::move(members));
  }

  bool parse_error(size_t position, const std::string& /*token*/, const Json::exception& /*error*/) override {
    const std::string_view before = text_.substr(0, start_ + position - 1);
    if (before.size() == text_.size())
      throw Error("{}: the JSON ends too early; the file is truncated or damaged", file_);
    const size_t line_start = before.rfind('\n') + 1;
    const size_t from = std::max(line_start, before.size() - std::min<size_t>(before.size(), 20));
    const std::string_view near = text_.substr(from, text_.find('\n', before.size()) - from);
    throw Error("{}, line {}, column {}: not valid JSON{}", file_, std::ranges::count(before, '\n') + 1,
                before.size() - line_start + 1,
                is_utf8(text_) && text_.find('\0') == std::string_view::npos
                    ? " near " + quote(trim(near))
                    : "; the encoding must be UTF-8");
  }

 private:
  struct Container {
    Names keys;
    Json::array_t values;
  };

  bool add(Json value) {
    (open_.empty() ? values_ : open_.back().values).push_back(std::move(value));
    return true;
  }

  bool open() {
    if (std::ssize(open_) == limits::json_depth)
      throw Error("{}: the JSON nests deeper than the limit of {}", file_, limits::json_depth);
    open_.emplace_back();
    return true;
  }

  std::string_view text_;
  const std::string& file_;
  size_t start_ = 0;
  std::vector<Container> open_;
  std::vector<Json> values_;
};

std::string dump(const Json& value) { return value.dump(-1, ' ', false, Json::error_handler_t::replace); }

void append_json(const Json& value, size_t indent, std::string& text) {
  if (value.is_number_float()) {
    if (!std::isfinite(value.get<double>()))
      throw Error("a result is too large to compute; check the units of the input");
    text += fmt::format("{}", value.get<double>() + 0.0);
    return;
  }
  if (value.is_primitive()) {
    text += dump(value);
    return;
  }
  const bool one_line =
      value.empty() || (value.is_array() && std::ranges::all_of(value, &Json::is_primitive));
  text += value.is_array() ? '[' : '{';
  for (auto item = value.begin(); item != value.end(); ++item) {
    if (item != value.begin()) text += one_line ? ", " : ",";
    if (!one_line) text.append("\n").append(indent + 2, ' ');
    if (value.is_object()) text += dump(item.key()) + ": ";
    append_json(*item, indent + 2, text);
  }
  if (!one_line) text.append("\n").append(indent, ' ');
  text += value.is_array() ? ']' : '}';
}

}  // namespace

void JsonView::fail(std::string_view problem) const {
  throw Error("{}{}{}: {}", file_, path_.empty() ? "" : ", ", path_, problem);
}

void JsonView::expect(bool holds, std::string_view kind) const {
  if (!holds) fail(fmt::format("expected {}, found {}", kind, quote(dump(*value_))));
}

JsonView JsonView::member(const std::string& key, const Json& value) const {
  return {value, file_, path_.empty() ? key : path_ + "." + key};
}

void JsonView::allow_keys(const Names& allowed) const {
  expect(value_->is_object(), "an object");
  for (const auto& item : value_->items()) {
    if (std::ranges::find(allowed, item.key()) == allowed.end()) {
      fail(fmt::format("unknown key {}; {}", quote(item.key()), suggest_name(allowed, item.key())));
    }
  }
}

std::optional<JsonView> JsonView::find(const std::string& key) const {
  expect(value_->is_object(), "an object");
  const auto found = value_->find(key);
  if (found == value_->end() || found->is_null()) return std::nullopt;
  return member(key, *found);
}

JsonView JsonView::operator[](const std::string& key) const {
  if (auto found = find(key)) return std::move(*found);
  fail(fmt::format("the key {} is missing", quote(key)));
}

std::vector<std::pair<std::string, JsonView>> JsonView::members() const {
  expect(value_->is_object(), "an object");
  std::vector<std::pair<std::string, JsonView>> all;
  for (const auto& item : value_->items()) all.emplace_back(item.key(), member(item.key(), item.value()));
  return all;
}

std::vector<JsonView> JsonView::elements() const {
  expect(value_->is_array(), "a list");
  std::vector<JsonView> all;
  for (const Json& element : *value_)
    all.emplace_back(element, file_, fmt::format("{}[{}]", path_, all.size()));
  return all;
}

bool JsonView::boolean() const {
  expect(value_->is_boolean(), "true or false");
  return value_->get<bool>();
}

double JsonView::number() const {
  expect(value_->is_number(), "a number");
  const auto number = value_->get<double>();
  expect(std::abs(number) <= limits::magnitude * limits::magnitude, "a smaller number");
  return number;
}

Index JsonView::count(Index most) const {
  const double value = number();
  expect(value >= 0 && value <= static_cast<double>(most) && value == std::floor(value),
         fmt::format("a whole number from 0 to {}", most));
  return static_cast<Index>(value);
}

const std::string& JsonView::text() const {
  expect(value_->is_string(), "text in double quotes");
  return value_->get_ref<const std::string&>();
}

Names JsonView::texts() const {
  Names all;
  for (const JsonView& element : elements()) all.push_back(element.text());
  return all;
}

Vector JsonView::vector(std::optional<Index> size) const {
  const std::vector<JsonView> all = elements();
  if (size && std::ssize(all) != *size)
    fail(fmt::format("expected {}, found {}", counted(*size, "number"), all.size()));
  return Vector::NullaryExpr(std::ssize(all), [&](Index i) { return all[i].number(); });
}

Matrix JsonView::matrix(Index rows, Index columns) const {
  const std::vector<JsonView> all = elements();
  if (std::ssize(all) != rows) fail(fmt::format("expected {}, found {}", counted(rows, "row"), all.size()));
  std::vector<Vector> read;  // Every row is checked before the matrix is allocated.
  read.reserve(all.size());
  for (const JsonView& row : all) read.push_back(row.vector(columns));
  return Matrix::NullaryExpr(rows, columns, [&](Index i, Index j) { return read[i](j); });
}

std::vector<Json> parse_json_values(std::string_view text, const std::string& file) {
  std::vector<Json> values = JsonBuilder(text, file).parse_all();
  if (values.empty()) throw Error("{}: the file is empty", file);
  return values;
}

Json parse_json(std::string_view text, const std::string& file) {
  std::vector<Json> values = parse_json_values(text, file);
  if (values.size() > 1) throw Error("{}: expected one JSON value, found {}", file, values.size());
  return std::move(values[0]);
}

Json json_list(const Vector& values) { return std::vector<double>(values.begin(), values.end()); }

Json json_rows(const Matrix& values) {
  Json rows = Json::array();
  for (Index i = 0; i < values.rows(); ++i) rows.push_back(json_list(values.row(i)));
  return rows;
}

std::string format_json(const Json& value) {
  std::string text;
  append_json(value, 0, text);
  return text += '\n';
}

}  // namespace gausskit
