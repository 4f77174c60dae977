#include "gausskit/regression/kernels/description.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "gausskit/base/error.hpp"
#include "gausskit/base/text.hpp"

namespace gausskit {
namespace {

/// A distance along a column, in a unit that suits a date, or in the one that the column is named after.
std::string distance_along(const Column& column, double distance) {
  std::string unit = fold_name(column.name);
  if (column.kind == ColumnKind::Date) {
    const std::array<std::pair<const char*, double>, 5> units = {
        {{"year", 365.25}, {"day", 1}, {"hour", 1.0 / 24}, {"minute", 1.0 / 1440}, {"second", 1.0 / 86400}}};
    const auto* fitting = std::find_if(units.begin(), units.end() - 1,
                                       [&](auto entry) { return distance > 0.95 * entry.second; });
    unit = fitting->first;
    distance /= fitting->second;
  }
  std::string number = fmt::format("{:#.3g}", distance);
  if (distance >= 99.95 && distance < 1e9) number = fmt::format("{:.0f}", distance);
  if (unit.ends_with('s')) unit.pop_back();
  if (!find_name({"year", "month", "week", "day", "hour", "minute", "second"}, unit))
    return fmt::format("{} in {}", number, column.name);
  return fmt::format("{} {}{}", number, unit, number == "1.00" ? "" : "s");
}

class Describer {
 public:
  Describer(const Kernel& kernel, const Columns& columns, const ColumnScales& scales)
      : kernel_(kernel), columns_(columns), scales_(scales) {}

  /// With a rank, by which the large features come first.
  std::pair<int, std::string> summand(const KernelNode& node) const {
    std::vector<const KernelNode*> terms;
    for_each_term(node, [&](const KernelNode& term) { terms.push_back(&term); });
    std::ranges::stable_sort(terms, std::greater(), [](const KernelNode* term) {
      return term->type == &kPeriodic ? 3 : term->type == &kLinear ? 1 : term->type == &kCategory ? 0 : 2;
    });
    const KernelNode& head = *terms[0];
    auto [rank, text] = subject(head);
    Names clauses;
    for (const KernelNode* term : std::span(terms).subspan(1)) {
      if (term->type == &kLinear && head.type == &kLinear) {
        text = "a curved trend" + in(head);
      } else if (!text.starts_with("a trend") || term->columns != head.columns) {
        clauses.push_back(clause(*term, head));
      }
    }
    clauses.erase(std::unique(clauses.begin(), clauses.end()), clauses.end());
    return {rank, clauses.empty() ? text : fmt::format("{} that {}", text, fmt::join(clauses, " and "))};
  }

 private:
  std::string names(const KernelNode& term) const {
    Names all;
    for (const Index c : term.columns) all.push_back(columns_[c].name);
    return list_names(all);
  }
  std::string in(const KernelNode& term) const { return columns_.size() > 1 ? " in " + names(term) : ""; }
  /// Of a term over one column.
  double value(const KernelNode& term, Index parameter) const {
    return kernel_.values()(term.first + parameter);
  }
  double span(const KernelNode& term) const {
    return scales_.high(term.columns[0]) - scales_.low(term.columns[0]);
  }

  std::pair<int, std::string> subject(const KernelNode& term) const {
    if (term.columns.empty()) return {0, "a level"};
    if (term.type == &kCategory) return {2, "an offset for each " + names(term)};
    if (term.type == &kLinear) return {0, "a linear trend" + in(term)};
    const Column& column = columns_[term.columns[0]];
    if (term.type == &kPeriodic) return {1, "a cycle of " + distance_along(column, value(term, 2))};
    const char* const texture = term.type == &kRbf || term.type == &kMatern52 ? "smooth" : "rough";
    if (term.columns.size() > 1) return {0, fmt::format("a {} function of {}", texture, names(term))};
    if (value(term, 1) > 0.25 * span(term)) return {0, "a trend" + in(term)};
    return {3, fmt::format("{} variation over about {}", texture, distance_along(column, value(term, 1)))};
  }

  std::string clause(const KernelNode& term, const KernelNode& head) const {
    if (term.type == &kCategory) return "differs by " + names(term);
    const std::string with =
        term.columns == head.columns && columns_.size() == 1 ? "" : " with " + names(term);
    if (term.type == &kLinear)
      return (value(term, 1) < scales_.mean(term.columns[0]) ? "grows" : "fades") + with;
    if (term.columns != head.columns || head.type != &kPeriodic) return "changes" + with;
    return value(term, 1) > 5 * value(head, 2) ? "drifts slowly" : "drifts quickly";
  }

  const Kernel& kernel_;
  const Columns& columns_;
  const ColumnScales& scales_;
};

}  // namespace

std::string describe_kernel(const Kernel& kernel, const Columns& columns, const ColumnScales& scales) {
  const KernelNode& root = kernel.root();
  if (root.type == &kConstant) return "no structure, only noise round the mean";
  std::vector<std::pair<int, std::string>> parts;
  for (const KernelNode& node :
       root.op == KernelOperator::Sum ? std::span(root.children) : std::span(&root, 1))
    parts.push_back(Describer(kernel, columns, scales).summand(node));
  std::ranges::sort(parts);
  Names texts;
  for (const auto& part : parts) {
    if (texts.empty() || texts.back() != part.second) texts.push_back(part.second);
  }
  return fmt::format("{}", fmt::join(texts, " plus "));
}

}  // namespace gausskit
