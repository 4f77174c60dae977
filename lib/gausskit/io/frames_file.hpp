#pragma once

#include "gausskit/imitation/frame.hpp"
#include "gausskit/io/json.hpp"
#include "gausskit/io/table/layout_detection.hpp"

namespace gausskit {

/// From JSON or from a table, whichever the file is.
std::vector<Situation> read_situations(const std::string& path, DecimalMark mark);

/// A frame from the columns of a frames table: x, y, and z, angle or qw, qx, qy, qz.
Frame frame_from_columns(const std::string& name, const std::vector<std::pair<std::string, double>>& columns);

/// The rotation that an object gives as `quaternion_xyzw` or `quaternion_wxyz`, if it does.
std::optional<Quaterniond> read_quaternion(const JsonView& object);

/// Throws unless its length is near 1, which a rounded quaternion's is and other numbers' seldom are.
Quaterniond unit_quaternion(const Quaterniond& written);

/// What a demonstration's name is matched by: 1, 1.0 and 01 are the same.
std::string demonstration_key(std::string_view name);

}  // namespace gausskit
