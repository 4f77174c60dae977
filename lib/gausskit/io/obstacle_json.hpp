#pragma once

#include <map>

#include "gausskit/io/json.hpp"
#include "gausskit/io/table/layout_detection.hpp"
#include "gausskit/robot/obstacle.hpp"

namespace gausskit {

/// Within the limit of coordinates.
Vector json_coordinates(const JsonView& view, std::optional<Index> size = std::nullopt);
double json_length(const JsonView& view);
double json_positive(const JsonView& view);
/// Three numbers, or in a flat problem two, with `z` for the third.
Vector3d json_point(const JsonView& view, bool flat, double z);
/// From `quaternion_xyzw`, `quaternion_wxyz` or `angle`.
std::optional<Quaterniond> json_orientation(const JsonView& object);

/// Reads obstacles, and each file that they name once.
class ObstacleReader {
 public:
  ObstacleReader(Names package_paths, DecimalMark mark)
      : package_paths_(std::move(package_paths)), mark_(mark) {}

  /// `from` is the file that holds the view, `place` what to call an obstacle without a name.
  /// Nothing for a cloud or grid that is empty.
  std::optional<Obstacle> read(const JsonView& view, const std::string& from, const std::string& place,
                               bool flat, const Names& further_keys = {});

  /// That were read.
  Names files;
  /// Spent on their trees.
  double seconds = 0;

 private:
  std::shared_ptr<const Soup> read_soup(const JsonView& view, const std::string& kind,
                                        const std::string& from, bool flat);

  Names package_paths_;
  DecimalMark mark_;
  std::map<std::string, std::shared_ptr<const Soup>> soups_;
};

}  // namespace gausskit
