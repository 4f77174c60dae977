#include "gausskit/io/output.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstring>
#include <filesystem>
#include <optional>

#include "gausskit/base/error.hpp"
#include "gausskit/base/text.hpp"

namespace gausskit {
namespace {

std::optional<int> named_descriptor(std::string_view path) {
  if (path == "-" || path == "/dev/stdout") return STDOUT_FILENO;
  if (path == "/dev/stderr") return STDERR_FILENO;
  for (const std::string_view folder : {"/dev/fd/", "/proc/self/fd/"}) {
    const auto number = path.starts_with(folder) ? parse_number(path.substr(folder.size())) : std::nullopt;
    if (number && std::abs(*number) < 1e9) return static_cast<int>(*number);
  }
  return std::nullopt;
}

}  // namespace

Output::Output(const std::string& path) : name_(path == "-" ? "standard output" : path), target_(path) {
  struct stat status {};
  if (const auto descriptor = named_descriptor(path)) {
    descriptor_ = fcntl(*descriptor, F_DUPFD_CLOEXEC, 0);
  } else if (stat(path.c_str(), &status) == 0 && !S_ISREG(status.st_mode)) {
    descriptor_ = open(path.c_str(), O_WRONLY | O_CLOEXEC);
  } else {
    open_beside_target();
  }
  if (descriptor_ < 0) fail();
}

void Output::open_beside_target() {
  // Replace what a symbolic link points to, not the link.
  std::filesystem::path target = target_;
  for (int links = 0; links < 40 && std::filesystem::is_symlink(target); ++links) {
    target = target.parent_path() / std::filesystem::read_symlink(target);
  }
  target_ = target;
  struct stat old {};
  const bool replaces = stat(target_.c_str(), &old) == 0;
  if (replaces ? access(target_.c_str(), W_OK) != 0 : errno != ENOENT) fail();
  std::string pattern = target.parent_path() / ".gausskit-XXXXXX";
  descriptor_ = mkostemp(pattern.data(), O_CLOEXEC);
  if (descriptor_ < 0) return;
  temporary_ = pattern;
  const mode_t mask = umask(0);
  umask(mask);
  fchmod(descriptor_, replaces ? old.st_mode & 0777 : 0666 & ~mask);
}

Output::~Output() {
  if (descriptor_ >= 0) ::close(descriptor_);
  if (!temporary_.empty()) unlink(temporary_.c_str());
}

void Output::fail() const { throw Error("{}: cannot write: {}", name_, std::strerror(errno)); }

void Output::write(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = ::write(descriptor_, bytes.data(), bytes.size());
    if (count < 0 && errno != EINTR) fail();
    if (count > 0) bytes.remove_prefix(count);
  }
}

void Output::close() {
  if (descriptor_ >= 0 && ::close(std::exchange(descriptor_, -1)) != 0) fail();
}

void Output::publish() {
  close();
  if (!temporary_.empty() && rename(temporary_.c_str(), target_.c_str()) != 0) fail();
  temporary_.clear();
}

}  // namespace gausskit
