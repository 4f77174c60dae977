#pragma once

#include "gausskit/io/json.hpp"

/// What every kind of model file shares: `format`, `version`, `checksum`, and packed arrays.
namespace gausskit {

struct ModelFormat {
  std::string_view name;
  Index version;
  /// The program that writes it.
  std::string_view writer;
};

std::string format_model(const ModelFormat& format, Json body);

struct ModelDocument {
  /// Throws if the file is of another kind, of a newer version, or damaged.
  ModelDocument(const std::string& path, const ModelFormat& format);

  JsonView root() const { return {json, file}; }

  std::string file;
  Json json;
};

/// Little-endian doubles, column by column, in base64: JSON numbers take ten times as long to read.
std::string pack_numbers(const MatrixView& values);
/// Without `rows`, as many as there are.
Matrix unpack_numbers(const JsonView& packed, std::optional<Index> rows, Index columns);

}  // namespace gausskit
