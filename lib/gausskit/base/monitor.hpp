#pragma once

#include <functional>
#include <string>
#include <string_view>

namespace gausskit {

/// Where long work sends its warnings and progress. Called from the caller's thread only.
struct Monitor {
  std::function<void(const std::string&)> warn = [](const std::string&) {};
  /// `fraction` runs from 0 to 1 within each task, and is negative where the end is not known.
  std::function<void(std::string_view task, double fraction)> progress = [](std::string_view, double) {};
};

}  // namespace gausskit
