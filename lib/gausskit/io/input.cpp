#include "gausskit/io/input.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cstring>

#include "gausskit/base/error.hpp"

namespace gausskit {

Input::Input(const std::string& path)
    : name_(path == "-" ? "standard input" : path),
      descriptor_(path == "-" ? dup(STDIN_FILENO) : open(path.c_str(), O_RDONLY | O_CLOEXEC)) {
  if (descriptor_ < 0) throw Error("{}: cannot open: {}", name_, std::strerror(errno));
}

Input::~Input() { close(descriptor_); }

Index Input::read(char* buffer, Index size) {
  auto filled = static_cast<Index>(peeked_.copy(buffer, size));
  peeked_.erase(0, filled);
  while (filled < size) {
    const ssize_t count = ::read(descriptor_, buffer + filled, size - filled);
    if (count == 0) break;
    if (count < 0 && errno != EINTR) throw Error("{}: cannot read: {}", name_, std::strerror(errno));
    if (count > 0) filled += count;
  }
  return filled;
}

std::string_view Input::peek(Index size) {
  std::string first(size, 0);
  first.resize(read(first.data(), size));
  peeked_ = std::move(first.append(peeked_));
  return peeked_;
}

std::string Input::read_all(Index limit) {
  constexpr Index piece = 1 << 16;
  std::string text;
  for (Index count = piece; count == piece;) {
    const Index size = std::ssize(text);
    if (size > limit) throw Error("{}: larger than the limit of {} MB", name_, limit / 1'000'000);
    text.resize(size + piece);
    count = read(text.data() + size, piece);
    text.resize(size + count);
  }
  return text;
}

}  // namespace gausskit
