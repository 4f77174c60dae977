#pragma once

#include "gausskit/base/types.hpp"

namespace gausskit::apps {

/// What a program's options say about it.
struct Usage {
  struct Entry {
    /// Empty for a positional argument.
    Names flags;
    /// As in FILE or a|b; empty for an option without a value.
    std::string value;
    std::string name, help, group;
  };

  std::string program, description, examples;
  std::vector<Entry> entries;
};

std::string format_man_page(const Usage& usage);
std::string format_bash_completion(const Usage& usage);

}  // namespace gausskit::apps
