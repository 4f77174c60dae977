#include "gausskit/io/table/reader.hpp"

#define CSV_IO_NO_THREAD
#include <limits>
// The library uses <limits> without including it.
#include <libfccp/csv.h>

#include "gausskit/base/error.hpp"
#include "gausskit/base/limits.hpp"
#include "gausskit/base/text.hpp"

namespace gausskit {
namespace {

constexpr Index kSampleRecords = 1000;
constexpr Index kSampleBytes = 1 << 20;

/// The bytes as LineReader needs them: full reads, no bare CR, no NUL, and a final newline.
class LineSource : public io::ByteSourceBase {
 public:
  explicit LineSource(Input& input) : input_(input) {}

  int read(char* buffer, int size) override {
    Index filled = 0;
    if (ahead_) buffer[filled++] = *std::exchange(ahead_, std::nullopt);
    if (!ended_) filled += input_.read(buffer + filled, size - filled);
    if (char next = 0; !ended_ && filled == size && input_.read(&next, 1) == 1) ahead_ = next;
    ended_ = !ahead_;
    if (filled < size && !std::exchange(closed_, true)) buffer[filled++] = '\n';
    char* const end = buffer + filled;
    if (std::memchr(buffer, 0, filled) != nullptr) {
      throw Error(
          "{}: the encoding is not UTF-8 (it may be UTF-16, a workbook or compressed); save it as CSV in "
          "UTF-8",
          input_.name());
    }
    for (char* at = buffer; (at = static_cast<char*>(std::memchr(at, '\r', end - at))) != nullptr; ++at) {
      if ((at + 1 < end ? at[1] : ahead_.value_or(0)) != '\n') *at = '\n';
    }
    return static_cast<int>(filled);
  }

 private:
  Input& input_;
  /// One byte of lookahead, to tell whether a CR at the end of a read is half of a CRLF.
  std::optional<char> ahead_;
  bool ended_ = false;
  bool closed_ = false;
};

}  // namespace

class TableReader::Lines {
 public:
  explicit Lines(std::unique_ptr<Input> input)
      : input_(std::move(input)), reader_("", std::make_unique<LineSource>(*input_)) {}

  const std::string& name() const { return input_->name(); }
  Index number() const { return reader_.get_file_line(); }

  std::optional<std::string_view> next() {
    const char* line = nullptr;
    try {
      line = reader_.next_line();
    } catch (const io::error::line_length_limit_exceeded&) {
      too_long(number());
    }
    if (line == nullptr) return std::nullopt;
    const std::string_view text = line;
    if (!is_utf8(text))
      throw Error("{}, line {}: the encoding is not UTF-8; save the file as CSV in UTF-8", name(), number());
    return text;
  }

  /// LineReader overwrites both bytes of a CRLF with NUL, which the source never passes on.
  static std::string_view ending_of(std::string_view line) {
    return *(line.data() + line.size() + 1) == 0 ? "\r\n" : "\n";
  }

  [[noreturn]] void too_long(Index line) const {
    throw Error("{}, line {}: the row is longer than the limit of {} MB; is a quote left open?", name(), line,
                limits::record_bytes / 1'000'000);
  }

 private:
  std::unique_ptr<Input> input_;
  io::LineReader reader_;
};

TableReader::TableReader(const std::string& path, DecimalMark mark)
    : TableReader(std::make_unique<Input>(path), mark) {}

TableReader::TableReader(std::unique_ptr<Input> input, DecimalMark mark)
    : lines_(std::make_unique<Lines>(std::move(input))) {
  while (sample_.size() < kSampleRecords && (std::ssize(sample_.text) < kSampleBytes || sample_.size() < 3)) {
    if (!append_record(sample_, ",;\t")) break;
  }
  DetectedLayout detected = detect_layout(lines_->name(), sample_, mark);
  layout_ = std::make_shared<Layout>(std::move(detected.layout));
  next_in_sample_ = detected.first_row;
}

TableReader::~TableReader() = default;

bool TableReader::append_record(Records& records, std::string_view separators) {
  auto line = lines_->next();
  if (!line) return false;
  records.add(*line, lines_->number());
  Records::Entry& entry = records.entries.back();
  for (bool inside = false; entry.size <= limits::record_bytes;) {
    inside = ends_inside_quotes(*line, separators, inside);
    if (!inside) return true;
    const std::string_view ending = Lines::ending_of(*line);
    line = lines_->next();
    if (!line) throw Error("{}, line {}: a double quote is never closed", lines_->name(), entry.line);
    for (const std::string_view piece : {ending, *line})
      records.text.insert(records.text.end(), piece.begin(), piece.end());
    entry.size = std::ssize(records.text) - entry.begin;
  }
  lines_->too_long(entry.line);
}

Records TableReader::read(Index most) {
  Records records;
  for (; records.size() < most && next_in_sample_ < sample_.size(); ++next_in_sample_) {
    records.add(sample_[next_in_sample_], sample_.entries[next_in_sample_].line);
  }
  while (records.size() < most && append_record(records, {&layout_->dialect.separator, 1})) {
  }
  return records;
}

Table TableReader::read_all() { return {layout_, read(std::numeric_limits<Index>::max())}; }

}  // namespace gausskit
