#pragma once

#include "gausskit/io/table/table.hpp"

namespace gausskit {

enum class DecimalMark { Detect, Point, Comma };

struct DetectedLayout {
  Layout layout;
  /// The first record that is data.
  Index first_row = 0;
};

/// Finds the separator, the decimal mark and the header from a table's first records, blank ones included.
DetectedLayout detect_layout(const std::string& file, const Records& sample, DecimalMark mark);

}  // namespace gausskit
