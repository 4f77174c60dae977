#include "gausskit/io/gaussian_file.hpp"

#include <set>

#include "gausskit/base/error.hpp"
#include "gausskit/base/limits.hpp"
#include "gausskit/base/text.hpp"
#include "gausskit/io/input.hpp"
#include "gausskit/io/json.hpp"

namespace gausskit {

NamedGaussian read_gaussian(const std::string& path) {
  Input input(path);
  const Json json = parse_json(input.read_all(limits::json_bytes), input.name());
  const JsonView root(json, input.name());
  // With `seconds` and `warnings`, a summary of gp-sample is itself a Gaussian file.
  root.allow_keys({"names", "mean", "covariance", "seconds", "warnings"});
  NamedGaussian result{{}, {root["mean"].vector(), {}}};
  const Index size = result.gaussian.size();
  if (size == 0) root["mean"].fail("the list is empty");
  result.gaussian.covariance = root["covariance"].matrix(size, size);
  for (Index i = 1; i <= size; ++i) result.names.push_back(fmt::format("x{}", i));
  if (const auto names = root.find("names")) {
    result.names = names->texts();
    if (std::ssize(result.names) != size)
      names->fail(fmt::format("{} for a mean of {}", counted(std::ssize(result.names), "name"), size));
    std::set<std::string> seen;
    for (const std::string& name : result.names) {
      if (!seen.insert(fold_name(name)).second) names->fail(fmt::format("{} stands twice", quote(name)));
    }
  }
  try {
    validate(result.gaussian, result.names);
  } catch (const Error& error) {
    root["covariance"].fail(error.what());
  }
  return result;
}

}  // namespace gausskit
