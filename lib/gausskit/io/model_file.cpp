#include "gausskit/io/model_file.hpp"

#include <array>
#include <bit>
#include <cstring>

#include "gausskit/base/error.hpp"
#include "gausskit/base/limits.hpp"
#include "gausskit/base/text.hpp"
#include "gausskit/io/input.hpp"

namespace gausskit {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr std::string_view kBase64 = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

/// FNV-1a.
std::uint64_t hash_bytes(std::string_view bytes, std::uint64_t hash = 0xCBF29CE484222325U) {
  for (const char byte : bytes) hash = (hash ^ static_cast<unsigned char>(byte)) * 0x100000001B3U;
  return hash;
}

/// Of the content alone, so that a model survives jq and other tools that respace it or sort its keys.
std::uint64_t content_hash(const Json& value) {
  if (value.is_string()) return hash_bytes(value.get_ref<const std::string&>());
  if (value.is_number()) return hash_bytes(fmt::format("{}", value.get<double>() + 0.0));
  if (value.is_primitive()) return hash_bytes(value.dump());
  std::uint64_t sum = 0;
  for (const auto& item : value.items()) {
    if (item.key() != "checksum") sum += hash_bytes(item.key(), content_hash(item.value()));
  }
  return sum;
}

std::string checksum(const Json& document) { return fmt::format("{:016x}", content_hash(document)); }

}  // namespace

std::string format_model(const ModelFormat& format, Json body) {
  Json document = {{"format", format.name}, {"version", format.version}};
  for (const auto& item : body.items()) document[item.key()] = std::move(item.value());
  const std::string sum = checksum(document);
  document["checksum"] = sum;
  return format_json(document);
}

ModelDocument::ModelDocument(const std::string& path, const ModelFormat& format) {
  Input input(path);
  file = input.name();
  const std::string text = input.read_all(limits::json_bytes);
  if (text.empty()) throw Error("{}: the model is empty; did {} fail?", file, format.writer);
  if (text.substr(0, 100).find('{') == std::string::npos) {
    throw Error("{}: not a model; the first argument is the JSON file that {} wrote", file, format.writer);
  }
  json = parse_json(text, file);
  if (!json.is_object() || !json.contains("format"))
    throw Error("{}: not a model from {}: it has no \"format\"{}", file, format.writer,
                json.contains("covariance") ? "; a mean and covariance go with gp-sample --gaussian" : "");
  if (const std::string& name = root()["format"].text(); name != format.name) {
    throw Error("{}: its format is {}, not a {} from {}", file, quote(name), format.name, format.writer);
  }
  if (const Index version = root()["version"].count(1'000'000'000); version > format.version) {
    throw Error("{}: the model has version {}, newer than the {} that this program reads; upgrade gausskit",
                file, version, format.version);
  }
  if (!json.contains("checksum") || json["checksum"] != checksum(json)) {
    throw Error("{}: the model is damaged or was edited: its checksum does not match; run {} again", file,
                format.writer);
  }
}

std::string pack_numbers(const MatrixView& values) {
  const Matrix dense = values;
  const auto* bytes = reinterpret_cast<const unsigned char*>(dense.data());
  const Index size = 8 * dense.size();
  std::string text(4 * block_count(size, 3), '=');
  for (Index at = 0; at < size; at += 3) {
    const Index count = std::min<Index>(3, size - at);
    unsigned group = 0;
    for (Index i = 0; i < count; ++i) group |= bytes[at + i] << (16 - 8 * i);
    for (Index i = 0; i <= count; ++i) text[at / 3 * 4 + i] = kBase64[(group >> (18 - 6 * i)) & 63];
  }
  return text;
}

Matrix unpack_numbers(const JsonView& packed, std::optional<Index> rows, Index columns) {
  const std::string_view text = packed.text();
  const Index digits = static_cast<Index>(text.find_last_not_of('=') + 1);
  const Index size = digits * 3 / 4;
  if (!rows) rows = size / (8 * columns);
  if (size != 8 * *rows * columns) packed.fail("the model is damaged: this array has the wrong length");
  std::array<unsigned char, 256> sextets{};
  for (size_t i = 0; i < kBase64.size(); ++i) sextets[kBase64[i]] = i;
  Matrix values(*rows, columns);
  auto* bytes = reinterpret_cast<unsigned char*>(values.data());
  for (Index at = 0; at < size; at += 3) {
    const Index count = std::min<Index>(3, size - at);
    unsigned group = 0;
    for (Index i = 0; i <= count; ++i)
      group |= sextets[static_cast<unsigned char>(text[at / 3 * 4 + i])] << (18 - 6 * i);
    for (Index i = 0; i < count; ++i) bytes[at + i] = group >> (16 - 8 * i);
  }
  if (!values.allFinite()) packed.fail("the model is damaged: this array is not finite");
  return values;
}

}  // namespace gausskit
