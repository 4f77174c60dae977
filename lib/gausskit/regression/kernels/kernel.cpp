#include "gausskit/regression/kernels/kernel.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>

#include "gausskit/base/error.hpp"
#include "gausskit/base/limits.hpp"
#include "gausskit/base/text.hpp"

namespace gausskit {
namespace {

/// Pairs per pass through the tree: their intermediate values stay in the first-level cache.
constexpr Index kPairsPerPass = 32;

Indices term_columns(const KernelExpression& term, const Columns& columns) {
  if (term.type->domain == Domain::None) return {};
  const bool wants_levels = term.type->domain == Domain::Levels;
  const auto unfit = [&](Index column) { return columns[column].is_category() != wants_levels; };
  Indices found;
  if (!term.on) {
    found = first_indices(std::ssize(columns));
    std::erase_if(found, unfit);
    if (!found.empty()) return found;
    throw Error(
        "kernel: {} has no input to work on; {}", term.type->name,
        wants_levels ? "name the categories with --categorical" : "categories need the term category");
  }
  for (const std::string& name : *term.on) {
    const Index column = require_name(names_of(columns), name, "kernel: there is no input");
    if (unfit(column)) {
      throw Error("kernel: {} cannot take {}, {}", term.type->name, quote(name),
                  wants_levels ? "which holds numbers; make it a category with --categorical"
                               : "which is a category; use the term category for it");
    }
    if (std::ranges::find(found, column) != found.end()) {
      throw UsageError("kernel: {} stands twice in on=[...]", quote(name));
    }
    found.push_back(column);
  }
  return found;
}

bool fixes_a_column_scale(const KernelExpression& term) {
  for (size_t p = 0; p < term.settings.size(); ++p) {
    if (term.type->parameters[p].per_column && term.settings[p].kind == Setting::Kind::Fixed) return true;
  }
  return false;
}

bool is_amplitude(const KernelParameter& parameter) {
  return parameter.type == parameter.term->parameters.data();
}

std::string format_term(const Kernel& kernel, const KernelNode& term, const Columns& columns,
                        std::optional<int> digits) {
  Names arguments;
  if (term.type->domain != Domain::None && (columns.size() > 1 || term.columns.empty())) {
    Names on;
    for (const Index column : term.columns) on.push_back(column_syntax(columns[column].name));
    arguments.push_back(fmt::format("on=[{}]", fmt::join(on, ", ")));
  }
  for (const ParameterType& type : term.type->parameters) {
    Names values;
    for (Index p = term.first; p < term.last; ++p) {
      if (kernel.parameters()[p].type != &type || kernel.parameters()[p].tied) continue;
      const double value = kernel.values()(p);
      const bool rounded =
          digits && type.role != Role::Offset && (type.role != Role::Correlation || value < 0.999);
      values.push_back(rounded ? fmt::format("{:.{}g}", value, *digits) : fmt::format("{}", value));
    }
    arguments.push_back(values.size() == 1 ? fmt::format("{}={}", type.name, values[0])
                                           : fmt::format("{}=[{}]", type.name, fmt::join(values, ", ")));
  }
  return fmt::format("{}({})", term.type->name, fmt::join(arguments, ", "));
}

KernelExpression starts_of(const Kernel& kernel, const KernelNode& node, const Columns& columns) {
  KernelExpression expression{.op = node.op, .type = node.type};
  for (const KernelNode& child : node.children)
    expression.children.push_back(starts_of(kernel, child, columns));
  if (node.op != KernelOperator::Term) return expression;
  expression.on.emplace();
  for (const Index column : node.columns) expression.on->push_back(columns[column].name);
  expression.settings.resize(node.type->parameters.size());
  for (Index p = node.first; p < node.last; ++p) {
    const KernelParameter& parameter = kernel.parameters()[p];
    Setting& setting = expression.settings[parameter.type - node.type->parameters.data()];
    const bool learned = parameter.kind == Setting::Kind::Start ||
                         (parameter.kind == Setting::Kind::LeftOut && parameter.type->role != Role::Offset);
    setting.kind = learned ? Setting::Kind::Start : Setting::Kind::Fixed;
    setting.is_list = parameter.type->per_column;
    setting.values.push_back(kernel.values()(p));
  }
  return expression;
}

std::string format_node(const Kernel& kernel, const KernelNode& node, const Columns& columns,
                        std::optional<int> digits) {
  if (node.op == KernelOperator::Term) return format_term(kernel, node, columns, digits);
  Names parts;
  for (const KernelNode& child : node.children) {
    const std::string part = format_node(kernel, child, columns, digits);
    parts.push_back(child.op == KernelOperator::Sum ? "(" + part + ")" : part);
  }
  return fmt::format("{}", fmt::join(parts, node.op == KernelOperator::Sum ? " + " : " * "));
}

}  // namespace

Kernel::Kernel(const KernelExpression& expression, const Columns& columns, const ColumnScales* scales) {
  root_ = bind(expression, columns, scales);
  reciprocals_ = values_.cwiseInverse();
}

KernelNode Kernel::bind(const KernelExpression& expression, const Columns& columns,
                        const ColumnScales* scales) {
  KernelNode node{.op = expression.op, .type = expression.type, .first = parameter_count()};
  if (expression.op == KernelOperator::Term) bind_term(expression, columns, scales, node);
  for (const KernelExpression& child : expression.children)
    node.children.push_back(bind(child, columns, scales));
  node.last = parameter_count();
  if (node.op == KernelOperator::Product) fix_spare_amplitudes(node);
  return node;
}

void Kernel::bind_term(const KernelExpression& term, const Columns& columns, const ColumnScales* scales,
                       KernelNode& node) {
  const Indices written = term_columns(term, columns);
  Indices kept = first_indices(std::ssize(written));
  if (scales != nullptr && !fixes_a_column_scale(term)) {
    std::erase_if(kept, [&](Index i) { return scales->is_constant(written[i]); });
  }
  for (const Index i : kept) node.columns.push_back(written[i]);
  for (size_t p = 0; p < term.settings.size(); ++p) {
    const ParameterType& type = term.type->parameters[p];
    const Setting& setting = term.settings[p];
    if (setting.is_list && setting.values.size() != written.size()) {
      throw Error("kernel: {} of {} has {} for {}; give one for each, or a single number", type.name,
                  term.type->name, counted(std::ssize(setting.values), "value"),
                  counted(std::ssize(written), "column"));
    }
    const bool given = setting.kind != Setting::Kind::LeftOut;
    const double unset = type.role == Role::Offset || type.role == Role::Correlation ? 0 : 1;
    if (!type.per_column) {
      add_parameter({term.type, &type, std::nullopt, setting.kind, false}, given ? setting.values[0] : unset);
      continue;
    }
    for (const Index i : kept) {
      add_parameter({term.type, &type, written[i], setting.kind, given && !setting.is_list && i != kept[0]},
                    given ? setting.values[setting.is_list ? i : 0] : unset);
    }
  }
}

void Kernel::add_parameter(const KernelParameter& parameter, double value) {
  if (parameter_count() == limits::kernel_parameters) {
    throw Error("kernel: more parameters than the limit of {}; use fewer inputs", limits::kernel_parameters);
  }
  parameters_.push_back(parameter);
  values_.conservativeResize(values_.size() + 1);
  values_(values_.size() - 1) = value;
}

void Kernel::fix_spare_amplitudes(const KernelNode& product) {
  // A product has one amplitude. A sum or a written sd carries it; otherwise a linear factor does,
  // since it needs one per column, or else the first factor.
  const auto carries = [&](const KernelNode& factor) {
    return factor.op == KernelOperator::Sum ||
           (factor.first < factor.last && parameters_[factor.first].kind != Setting::Kind::LeftOut);
  };
  auto carrier = std::ranges::find_if(product.children, carries);
  if (carrier == product.children.end())
    carrier = std::ranges::find(product.children, &kLinear, &KernelNode::type);
  if (carrier == product.children.end()) carrier = product.children.begin();
  for (const KernelNode& factor : product.children) {
    if (&factor == &*carrier || carries(factor)) continue;
    for (Index p = factor.first; p < factor.last; ++p) {
      if (is_amplitude(parameters_[p])) parameters_[p].kind = Setting::Kind::Fixed;
    }
  }
}

void Kernel::set_values(const Vector& values) {
  values_ = values;
  reciprocals_ = values.cwiseInverse();
}

void Kernel::evaluate(std::span<const PackPair> pairs, Pack* values, Pack* derivatives) const {
  for (Index first = 0; first < std::ssize(pairs); first += kPairsPerPass) {
    evaluate_node(root_, pairs.subspan(first, std::min(kPairsPerPass, std::ssize(pairs) - first)),
                  values + first, derivatives == nullptr ? nullptr : derivatives + first * parameter_count());
  }
}

void Kernel::evaluate_node(const KernelNode& node, std::span<const PackPair> pairs, Pack* values,
                           Pack* derivatives) const {
  const Index stride = parameter_count();
  if (node.op == KernelOperator::Term) {
    node.type->evaluate({pairs, node.columns, values_.data() + node.first, reciprocals_.data() + node.first,
                         values, derivatives == nullptr ? nullptr : derivatives + node.first, stride});
    return;
  }
  evaluate_node(node.children[0], pairs, values, derivatives);
  std::array<Pack, kPairsPerPass> next;
  for (const KernelNode& child : std::span(node.children).subspan(1)) {
    evaluate_node(child, pairs, next.data(), derivatives);
    for (Index i = 0; i < std::ssize(pairs); ++i) {
      if (node.op == KernelOperator::Sum) {
        values[i] += next[i];
        continue;
      }
      for (Index p = node.first; derivatives != nullptr && p < child.last; ++p) {
        derivatives[i * stride + p] *= p < child.first ? next[i] : values[i];
      }
      values[i] *= next[i];
    }
  }
}

KernelExpression Kernel::as_starts(const Columns& columns) const { return starts_of(*this, root_, columns); }

std::string Kernel::to_string(const Columns& columns, std::optional<int> digits) const {
  return format_node(*this, root_, columns, digits);
}

}  // namespace gausskit
