#pragma once

#include <string>
#include <string_view>

namespace gausskit {

/// Where a result goes. A regular file is written beside its place and moved there by publish(), so
/// it appears whole or not at all. "-", /dev/stdout and /dev/fd/N are the open descriptors; other
/// devices and FIFOs are written directly.
class Output {
 public:
  explicit Output(const std::string& path);
  Output(const Output&) = delete;
  /// Removes an unpublished file.
  ~Output();

  void write(std::string_view bytes);
  /// Reports what the file system kept back until now, such as a full disk.
  void close();
  void publish();

  /// The unpublished file, for a signal handler to remove; empty if there is none.
  const std::string& temporary() const { return temporary_; }

 private:
  void open_beside_target();
  [[noreturn]] void fail() const;

  std::string name_;
  std::string target_;
  std::string temporary_;
  int descriptor_ = -1;
};

}  // namespace gausskit
