#pragma once

#include <fmt/format.h>

#include <stdexcept>
#include <utility>

namespace gausskit {

/// Bad input or a failed computation. The message is one line and says what to do.
class Error : public std::runtime_error {
 public:
  template <class... Args>
  explicit Error(fmt::format_string<Args...> text, Args&&... args)
      : std::runtime_error(fmt::format(text, std::forward<Args>(args)...)) {}
};

/// A request that is wrong whatever the data.
class UsageError : public Error {
 public:
  using Error::Error;
};

}  // namespace gausskit
