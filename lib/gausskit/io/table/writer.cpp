#include "gausskit/io/table/writer.hpp"

#include <fmt/compile.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "gausskit/base/error.hpp"
#include "gausskit/base/parallel.hpp"

namespace gausskit {

void CsvText::separate() {
  if (std::exchange(row_started_, true)) text_ += dialect_.separator;
}

CsvText& CsvText::text(std::string_view cell) {
  separate();
  const auto special = [&](char c) {
    return c == dialect_.separator || c == '"' || c == '\n' || c == '\r' || c == '\t';
  };
  const bool quoted = std::ranges::any_of(cell, special) || cell.starts_with(' ') || cell.ends_with(' ');
  if (quoted) text_ += '"';
  if (starts_formula(cell) && !any_number(cell)) text_ += '\'';
  if (!quoted) {
    text_ += cell;
    return *this;
  }
  for (const char c : cell) text_.append(c == '"' ? 2 : 1, c);
  text_ += '"';
  return *this;
}

CsvText& CsvText::texts(const Names& cells) {
  for (const std::string& cell : cells) text(cell);
  return *this;
}

CsvText& CsvText::row(const Table& table, Index row) {
  for (Index column = 0; column < table.width(); ++column) text(table.cell(row, column));
  return *this;
}

CsvText& CsvText::number(double value) {
  if (!std::isfinite(value)) throw Error("a result is too large to compute; check the units of the input");
  std::array<char, 32> digits;
  char* const end =
      fmt::format_to(digits.data(), FMT_COMPILE("{}"), value + 0.0);  // Adding 0 turns -0 into 0.
  if (dialect_.decimal_comma) {
    std::replace(digits.data(), end, '.', ',');
    return text({digits.data(), end});
  }
  separate();
  text_.append(digits.data(), end - digits.data());
  return *this;
}

CsvText& CsvText::end_row() {
  text_ += '\n';
  row_started_ = false;
  return *this;
}

std::string CsvText::take() {
  row_started_ = false;
  return std::exchange(text_, {});
}

void write_items(Output& output, Index count, Index cells, const std::function<void(Index, CsvText&)>& format,
                 const Dialect& dialect) {
  const Index block = 1 + 10'000 / std::max<Index>(cells, 1);
  const Index round = 16 * block * thread_count();
  for (Index start = 0; start < count; start += round) {
    const Index items = std::min(round, count - start);
    Names parts(block_count(items, block));
    parallel_blocks(items, block, [&](Index first, Index size) {
      CsvText text(dialect);
      for (Index i = 0; i < size; ++i) format(start + first + i, text);
      parts[first / block] = text.take();
    });
    for (const std::string& part : parts) output.write(part);
  }
}

void write_rows(Output& output, const MatrixView& values) {
  write_items(output, values.rows(), values.cols(),
              [&](Index row, CsvText& text) { text.numbers(values.row(row)).end_row(); });
}

}  // namespace gausskit
