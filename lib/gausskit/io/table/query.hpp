#pragma once

#include "gausskit/base/parallel.hpp"
#include "gausskit/io/table/reader.hpp"

namespace gausskit {

/// One `--grid`: `x=0:10:101` (first, last, count), `x=4` or `station=a,b`. The ends may be dates.
class GridAxis {
 public:
  GridAxis(const std::string& text, const std::string& date_format);

  const std::string& name() const { return name_; }
  Index size() const { return count_; }
  /// Value i as a cell of a table.
  std::string cell(Index i, const Dialect& dialect) const;

 private:
  bool read_ends(std::string_view ends, const std::string& date_format);

  std::string name_;
  Names listed_;
  double first_ = 0;
  double last_ = 0;
  Index count_ = 0;
  bool dates_ = false, zoned_ = false;
};

/// The rows to predict at: a table, a lattice, or every row of a table crossed with a lattice.
class Query {
 public:
  Query(const std::optional<std::string>& path, const Names& grids, DecimalMark mark,
        const std::string& date_format);

  const std::shared_ptr<const Layout>& layout() const { return layout_; }
  /// Throws unless it has these columns.
  void require(const Names& names) const;
  /// Empty at the end.
  Records read(Index most);
  /// Throws if there are more than `most` rows.
  Table read_all(Index most, std::string_view why);

 private:
  bool next_table_row();

  std::optional<TableReader> reader_;
  std::vector<GridAxis> axes_;
  std::shared_ptr<const Layout> layout_;
  Index lattice_size_ = 1;
  Index next_point_ = 0;
  /// The table row being crossed with the lattice.
  std::optional<Table> row_;
};

/// Streams a query in constant memory: `work` turns each block of rows into a result, on all threads,
/// and `collect` gets the results in order, on the caller's.
template <class Work, class Collect>
void collect_in_order(Query& query, Index block_rows, const Work& work, const Collect& collect) {
  const auto read_round = [&] {
    std::vector<Records> blocks;
    while (std::ssize(blocks) < 8 * thread_count()) {
      Records block = query.read(block_rows);
      if (block.size() == 0) break;
      blocks.push_back(std::move(block));
    }
    return blocks;
  };
  for (std::vector<Records> blocks = read_round(); !blocks.empty();) {
    std::vector<Records> next;
    std::vector<std::invoke_result_t<Work, const Table&>> results(blocks.size());
    const auto run_block = [&](Index i) {
      const Table table(query.layout(), std::move(blocks[i]));
      if (table.rows() < block_rows) table.reject_totals_row({});
      results[i] = work(table);
    };
    if (blocks.size() == 1) {  // The last rows, whose work may use the threads itself.
      run_block(0);
    } else {
      parallel_for(std::ssize(blocks) + 1,
                   [&](Index task) { task == 0 ? void(next = read_round()) : run_block(task - 1); });
    }
    for (const auto& result : results) collect(result);
    blocks = std::move(next);
  }
}

}  // namespace gausskit
