#pragma once

#include <nlohmann/json.hpp>

#include <optional>

#include "gausskit/base/types.hpp"

namespace gausskit {

using Json = nlohmann::ordered_json;

/// A value in a document, with the path that errors name.
class JsonView {
 public:
  JsonView(const Json& value, std::string file, std::string path = "")
      : value_(&value), file_(std::move(file)), path_(std::move(path)) {}

  const Json& value() const { return *value_; }
  [[noreturn]] void fail(std::string_view problem) const;

  /// Throws on any other key, with the nearest allowed one.
  void allow_keys(const Names& allowed) const;
  /// Nothing if the key is absent or null.
  std::optional<JsonView> find(const std::string& key) const;
  JsonView operator[](const std::string& key) const;
  std::vector<std::pair<std::string, JsonView>> members() const;
  std::vector<JsonView> elements() const;

  bool boolean() const;
  double number() const;
  /// A whole number from 0 to `most`.
  Index count(Index most) const;
  const std::string& text() const;
  Names texts() const;
  Vector vector(std::optional<Index> size = std::nullopt) const;
  /// A list of rows.
  Matrix matrix(Index rows, Index columns) const;

 private:
  void expect(bool holds, std::string_view kind) const;
  JsonView member(const std::string& key, const Json& value) const;

  const Json* value_;
  std::string file_;
  std::string path_;
};

/// The top-level values of a file: one, or several as in JSON Lines. Refuses duplicate keys.
std::vector<Json> parse_json_values(std::string_view text, const std::string& file);
Json parse_json(std::string_view text, const std::string& file);

Json json_list(const Vector& values);
Json json_rows(const Matrix& values);

/// Indented, with each list of plain values on one line.
std::string format_json(const Json& value);

}  // namespace gausskit
