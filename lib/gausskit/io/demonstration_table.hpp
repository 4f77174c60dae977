#pragma once

#include "gausskit/imitation/demonstration.hpp"
#include "gausskit/io/table/layout_detection.hpp"

namespace gausskit {

struct DemonstrationSource {
  Names paths;
  /// Pairs of our name and the file's.
  std::vector<std::pair<std::string, std::string>> renames;
  /// Default: every numeric column.
  Names columns;
  bool positions_only = false;
  /// A file, `endpoints` or `none`.
  std::string frames = "endpoints";
  DecimalMark mark = DecimalMark::Detect;

  bool frames_are_a_file() const { return frames != "endpoints" && frames != "none"; }
};

/// The demonstrations with their frames, checked.
DemonstrationSet read_demonstrations(const DemonstrationSource& source, const Monitor& monitor);

}  // namespace gausskit
