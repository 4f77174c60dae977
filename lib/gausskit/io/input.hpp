#pragma once

#include <string>

#include "gausskit/base/types.hpp"

namespace gausskit {

/// A file, or standard input for "-", read once from start to end.
class Input {
 public:
  explicit Input(const std::string& path);
  Input(const Input&) = delete;
  ~Input();

  /// As messages call it.
  const std::string& name() const { return name_; }
  /// Fills the buffer unless the input ends first. Returns the number of bytes.
  Index read(char* buffer, Index size);
  /// The first bytes, which read() will still deliver.
  std::string_view peek(Index size);
  std::string read_all(Index limit);

 private:
  std::string name_;
  int descriptor_;
  std::string peeked_;
};

}  // namespace gausskit
