#pragma once

#include "gausskit/io/input.hpp"
#include "gausskit/io/table/layout_detection.hpp"

namespace gausskit {

/// Reads a table once, a block of records at a time.
class TableReader {
 public:
  explicit TableReader(const std::string& path, DecimalMark mark = DecimalMark::Detect);
  TableReader(std::unique_ptr<Input> input, DecimalMark mark);
  ~TableReader();

  const std::shared_ptr<const Layout>& layout() const { return layout_; }
  /// Empty at the end of the table.
  Records read(Index most);
  Table read_all();

 private:
  class Lines;
  bool append_record(Records& records, std::string_view separators);

  std::unique_ptr<Lines> lines_;
  std::shared_ptr<const Layout> layout_;
  Records sample_;
  Index next_in_sample_ = 0;
};

}  // namespace gausskit
