#include "gausskit/io/ply_file.hpp"

#include <algorithm>
#include <charconv>
#include <cstring>
#include <sstream>

#include "gausskit/base/error.hpp"
#include "gausskit/base/limits.hpp"
#include "gausskit/base/text.hpp"
#include "gausskit/io/input.hpp"

namespace gausskit {
namespace {

struct PlyHeader {
  std::string format;
  Index vertices = -1;
  Names properties;
  /// Per property, in bytes.
  Indices sizes;
  std::vector<bool> is_real;
};

PlyHeader parse_ply_header(const std::string& text, const std::string& path) {
  static const Names types = {"char", "uchar", "int8",  "uint8",  "short", "ushort",  "int16",  "uint16",
                              "int",  "uint",  "int32", "uint32", "float", "float32", "double", "float64"};
  PlyHeader header;
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line);) {
    std::string keyword;
    std::string first;
    std::string second;
    std::istringstream(line) >> keyword >> first >> second;
    if (keyword == "format") header.format = first;
    if (keyword == "element" && header.vertices >= 0) break;
    if (keyword == "element") {
      const double count = parse_number(second).value_or(-1);
      if (first != "vertex" || count < 0)
        throw Error("{}: the first element must be the vertices, with their number", path);
      if (count > limits::shape_items)
        throw Error("{}: more points than the limit of {}", path, limits::shape_items);
      header.vertices = static_cast<Index>(count);
    }
    if (keyword != "property") continue;
    const Index type = require_name(types, first, path + ": a vertex cannot have a property of type");
    header.properties.push_back(second);
    header.sizes.push_back(type < 4 ? 1 : type < 8 ? 2 : type < 14 ? 4 : 8);
    header.is_real.push_back(type >= 12);
  }
  require_name({"ascii", "binary_little_endian", "binary_big_endian"}, header.format,
               path + ": unknown PLY format");
  if (header.vertices < 0) throw Error("{}: the file has no vertices", path);
  return header;
}

template <class Real>
float binary_number(const char* bytes, bool big_endian) {
  std::array<char, sizeof(Real)> copy{};
  std::memcpy(copy.data(), bytes, copy.size());
  if (big_endian) std::ranges::reverse(copy);
  return static_cast<float>(std::bit_cast<Real>(copy));
}

}  // namespace

Eigen::Matrix3Xf read_ply_vertices(const std::string& path) {
  const std::string bytes = Input(path).read_all(limits::mesh_bytes);
  const size_t end = bytes.find('\n', bytes.find("\nend_header") + 1);
  if (!bytes.starts_with("ply") || bytes.find("\nend_header") == std::string::npos ||
      end == std::string::npos)
    throw Error("{}: not a PLY file: it needs a header from 'ply' to 'end_header'", path);
  const PlyHeader header = parse_ply_header(bytes.substr(0, end), path);
  // For each property: its row among the points, or -1.
  Indices rows(header.properties.size(), -1);
  for (Index axis = 0; axis < 3; ++axis) {
    const Index p = require_name(header.properties, std::string(1, "xyz"[axis]),
                                 path + ": the vertices have no property");
    if (!header.is_real[p]) throw Error("{}: x, y and z must be float or double", path);
    rows[p] = axis;
  }
  const bool ascii = header.format == "ascii";
  const bool big_endian = header.format == "binary_big_endian";
  const char* at = bytes.data() + end + 1;
  const char* const stop = bytes.data() + bytes.size();
  const Index least = ascii ? std::ssize(rows) : std::reduce(header.sizes.begin(), header.sizes.end());
  if (stop - at < least * header.vertices)
    throw Error("{}: the file is cut short of its {} vertices", path, header.vertices);
  Eigen::Matrix3Xf points(3, header.vertices);
  for (Index i = 0; i < header.vertices; ++i) {
    for (size_t p = 0; p < rows.size(); ++p) {
      double value = 0;
      if (ascii) {
        at = std::find_if(at, stop, [](char c) { return c > ' '; });
        const auto read = std::from_chars(at, stop, value);
        if (read.ec != std::errc() || (read.ptr != stop && *read.ptr > ' '))
          throw Error("{}: vertex {} of {} is {}", path, i + 1, header.vertices,
                      at == stop ? "missing; the file is cut short" : "not numbers");
        at = read.ptr;
      } else {
        if (rows[p] >= 0)
          value = header.sizes[p] == 4 ? binary_number<float>(at, big_endian)
                                       : binary_number<double>(at, big_endian);
        at += header.sizes[p];
      }
      if (rows[p] >= 0) points(rows[p], i) = static_cast<float>(value);
    }
  }
  return points;
}

}  // namespace gausskit
