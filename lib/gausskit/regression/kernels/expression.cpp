#include "gausskit/regression/kernels/expression.hpp"

#include <algorithm>

#include "gausskit/base/error.hpp"
#include "gausskit/base/limits.hpp"
#include "gausskit/base/text.hpp"
#include "gausskit/regression/column.hpp"

namespace gausskit {
namespace {

/// sum := product {'+' product};  product := factor {'*' factor};  factor := '(' sum ')' | term;
/// term := name ['(' [argument {',' argument}] ')']
class KernelParser {
 public:
  explicit KernelParser(std::string_view text) : rest_(text) {}

  KernelExpression parse() {
    KernelExpression kernel = chain(KernelOperator::Sum, 0);
    skip_spaces();
    if (!rest_.empty()) fail("+ or *");
    return kernel;
  }

 private:
  [[noreturn]] void fail(std::string_view expected) const {
    throw UsageError("kernel: expected {} {}", expected,
                     rest_.empty() ? "at the end" : "before " + quote(rest_));
  }

  void skip_spaces() { rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size())); }

  bool accept(char symbol) {
    skip_spaces();
    const bool found = rest_.starts_with(symbol);
    if (found) rest_.remove_prefix(1);
    return found;
  }

  void expect(char symbol, std::string_view expected) {
    if (!accept(symbol)) fail(expected);
  }

  std::string name(std::string_view expected) {
    skip_spaces();
    std::string word = take_name(rest_);
    if (word.empty()) fail(expected);
    return word;
  }

  double number() {
    skip_spaces();
    const std::string_view token = rest_.substr(0, rest_.find_first_of(",)] \t\r\n"));
    const auto value = parse_number(token);
    if (!value) fail("a number");
    rest_.remove_prefix(token.size());
    return *value;
  }

  /// Calls `item` for each element of a list up to `close`.
  template <class Item>
  void list(char close, const Item& item) {
    if (accept(close)) return;
    do {
      item();
    } while (accept(','));
    expect(close, fmt::format("a comma or {}", close));
  }

  KernelExpression chain(KernelOperator op, Index depth) {
    const bool sum = op == KernelOperator::Sum;
    std::vector<KernelExpression> parts;
    do {
      parts.push_back(sum ? chain(KernelOperator::Product, depth) : factor(depth));
    } while (accept(sum ? '+' : '*'));
    return joined(op, std::move(parts));
  }

  KernelExpression factor(Index depth) {
    if (!accept('(')) return term();
    if (depth == limits::kernel_depth) {
      throw UsageError("kernel: parentheses nest deeper than the limit of {}", limits::kernel_depth);
    }
    KernelExpression inner = chain(KernelOperator::Sum, depth + 1);
    expect(')', "+, * or )");
    return inner;
  }

  static Index choose(const Names& choices, const std::string& word, std::string_view what) {
    if (const auto found = find_name(choices, word)) return *found;
    throw UsageError("kernel: {} {}; {}", what, quote(word), suggest_name(choices, word));
  }

  KernelExpression term() {
    if (++terms_ > limits::kernel_terms) {
      throw UsageError("kernel: more terms than the limit of {}", limits::kernel_terms);
    }
    Names choices;
    for (const TermType* type : term_types()) choices.emplace_back(type->name);
    KernelExpression node;
    node.type = term_types()[choose(choices, name("a term such as matern52"), "there is no term")];
    node.settings.resize(node.type->parameters.size());
    if (accept('(')) list(')', [&] { argument(node); });
    return node;
  }

  void argument(KernelExpression& node) {
    Names choices;
    for (const ParameterType& parameter : node.type->parameters) choices.emplace_back(parameter.name);
    if (node.type->domain != Domain::None) choices.emplace_back("on");
    const Index chosen = choose(choices, name("a parameter, as in length=2 or length~2,"),
                                fmt::format("{} has no parameter", node.type->name));
    const bool is_on = chosen == std::ssize(node.settings);
    if (is_on ? node.on.has_value() : node.settings[chosen].kind != Setting::Kind::LeftOut) {
      throw UsageError("kernel: {} is given twice in {}", choices[chosen], node.type->name);
    }
    if (is_on) {
      node.on = columns();
    } else {
      node.settings[chosen] = setting(node.type->parameters[chosen]);
    }
  }

  Names columns() {
    expect('=', "=");
    Names on;
    const auto item = [&] { on.push_back(name("a column name, in double quotes if it has symbols,")); };
    accept('[') ? list(']', item) : item();
    return on;
  }

  Setting setting(const ParameterType& parameter) {
    Setting result{accept('~') ? Setting::Kind::Start : Setting::Kind::Fixed};
    if (result.kind == Setting::Kind::Fixed) expect('=', "= or ~");
    const auto item = [&] { result.values.push_back(number()); };
    result.is_list = parameter.per_column && accept('[');
    result.is_list ? list(']', item) : item();
    for (const double value : result.values) {
      if (parameter.role == Role::Correlation) {
        if (value >= 0 && value <= 1) continue;
        throw UsageError("kernel: correlation must be from 0 to 1, not {}", value);
      }
      if (parameter.role != Role::Offset && value <= 0) {
        throw UsageError("kernel: {} must be positive, not {}", parameter.name, value);
      }
      const double limit = limits::magnitude * limits::magnitude;
      if (std::abs(value) > limit || (parameter.role != Role::Offset && value < 1 / limit)) {
        throw UsageError("kernel: {}={} is out of range; change the units", parameter.name, value);
      }
    }
    return result;
  }

  std::string_view rest_;
  Index terms_ = 0;
};

}  // namespace

KernelExpression joined(KernelOperator op, std::vector<KernelExpression> parts) {
  KernelExpression node{op};
  for (KernelExpression& part : parts) {
    if (part.op == op) {
      std::ranges::move(part.children, std::back_inserter(node.children));
    } else {
      node.children.push_back(std::move(part));
    }
  }
  return node.children.size() == 1 ? std::move(node.children[0]) : std::move(node);
}

KernelExpression parse_kernel(std::string_view text) { return KernelParser(text).parse(); }

}  // namespace gausskit
