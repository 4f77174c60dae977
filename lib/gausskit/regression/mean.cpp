#include "gausskit/regression/mean.hpp"

#include <muParser.h>

#include <cmath>
#include <numbers>

#include "gausskit/base/error.hpp"
#include "gausskit/base/limits.hpp"
#include "gausskit/base/text.hpp"

namespace gausskit {
namespace {

const Names kMeanKeywords = {"zero", "constant", "linear", "quadratic"};

Index polynomial_degree(const std::string& text) { return find_name(kMeanKeywords, text).value_or(0) - 1; }

}  // namespace

Mean::Mean(const std::string& text, const Columns& columns, const ColumnScales& scales, double target_average,
           bool of_logarithm)
    : text_(text),
      names_(names_of(columns)),
      degree_(polynomial_degree(text)),
      of_logarithm_(of_logarithm),
      centre_(scales.mean),
      scale_(scales.sd) {
  if (degree_ < 0) {
    translate_function(columns);
    return;
  }
  level_ = target_average;
  for (Index c = 0; degree_ > 0 && c < std::ssize(columns); ++c) {
    if (!scales.is_constant(c) && !columns[c].is_category()) used_.push_back(c);
  }
}

Mean::Mean(const std::string& text, const Columns& columns)
    : text_(text), names_(names_of(columns)), degree_(polynomial_degree(text)) {
  if (degree_ >= 0) {
    throw UsageError(
        "--mean {} is estimated from data; a prior takes zero, a number or a function such as '0.25*x^2'",
        text);
  }
  translate_function(columns);
}

void Mean::translate_function(const Columns& columns) {
  if (find_name(kMeanKeywords, text_)) return;
  for (std::string_view rest = text_; !rest.empty();) {
    const bool in_number =
        !function_.empty() && (std::isdigit(function_.back()) != 0 || function_.back() == '.');
    const std::string name = in_number ? "" : take_name(rest);
    if (name.empty()) {
      function_ += rest[0];
      rest.remove_prefix(1);
    } else if (trim(rest).starts_with('(')) {
      function_ += name;
      rest = trim(rest);
    } else if (name == "pi" && !find_name(names_, name)) {
      function_ += name;
    } else if (const auto column = find_name(names_, name)) {
      if (columns[*column].is_category()) throw Error("mean: {} is a category, not a number", quote(name));
      function_ += fmt::format("v{} ", used_.size());
      used_.push_back(*column);
    } else {
      Names choices = names_;
      if (name == trim(text_)) choices.insert(choices.end(), kMeanKeywords.begin(), kMeanKeywords.end());
      throw Error("mean: there is no input {}; {}", quote(name), suggest_name(choices, name));
    }
  }
  if (trim(function_).empty())
    throw UsageError("the mean is empty; choose from {}, or give a function", list_names(kMeanKeywords));
}

Matrix Mean::basis(const MatrixView& inputs) const {
  Matrix basis = Matrix::Ones(inputs.rows(), basis_size());
  for (Index j = 1; j < basis.cols(); ++j) {
    const Index c = used_[(j - 1) / degree_];
    basis.col(j) = (inputs.col(c).array() - centre_(c)) / scale_(c);
    if ((j - 1) % degree_ == 1) basis.col(j) = basis.col(j).cwiseAbs2();
  }
  return basis;
}

Vector Mean::known(const MatrixView& inputs) const {
  Vector values = Vector::Constant(inputs.rows(), level_);
  if (function_.empty()) return values;
  try {
    mu::Parser parser;
    Vector variables = Vector::Zero(std::ssize(used_));
    for (Index v = 0; v < variables.size(); ++v) parser.DefineVar(fmt::format("v{}", v), &variables(v));
    parser.DefineConst("pi", std::numbers::pi);
    parser.SetExpr(function_);
    for (Index i = 0; i < inputs.rows(); ++i) {
      for (Index v = 0; v < variables.size(); ++v) variables(v) = inputs(i, used_[v]);
      values(i) = of_logarithm_ ? std::log(parser.Eval()) : parser.Eval();
      if (std::abs(values(i)) <= limits::magnitude) continue;
      throw Error("the mean {} is not {}{}", quote(text_), of_logarithm_ ? "positive and finite" : "finite",
                  used_.empty() ? "" : fmt::format(" at {} = {}", names_[used_[0]], inputs(i, used_[0])));
    }
    if (parser.GetNumResults() > 1)
      throw UsageError("the mean {} has a stray comma; write decimals with a point", quote(text_));
  } catch (const mu::Parser::exception_type& error) {
    throw UsageError("the mean {} is not a formula such as '0.25*x^2 + sin(x)': {}", quote(text_),
                     error.GetMsg());
  }
  return values;
}

std::string Mean::to_string(const Vector& coefficients) const {
  if (degree_ < 0) return text_;
  std::string text = fmt::format("{}", level_ + coefficients(0));
  for (Index j = 1; j < coefficients.size(); ++j) {
    const Index c = used_[(j - 1) / degree_];
    const bool squared = (j - 1) % degree_ == 1;
    const double factor = coefficients(j) / (squared ? scale_(c) * scale_(c) : scale_(c));
    text +=
        fmt::format(" {} {}*({} {} {}){}", factor < 0 ? '-' : '+', std::abs(factor), column_syntax(names_[c]),
                    centre_(c) < 0 ? '+' : '-', std::abs(centre_(c)), squared ? "^2" : "");
  }
  return of_logarithm_ ? "exp(" + text + ")" : text;
}

}  // namespace gausskit
