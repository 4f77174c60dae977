#include "gausskit/regression/learning/kernel_search.hpp"

#include <algorithm>

#include "gausskit/base/parallel.hpp"
#include "gausskit/base/statistics.hpp"
#include "gausskit/regression/inference/classification.hpp"
#include "gausskit/regression/learning/periodogram.hpp"

namespace gausskit {
namespace {

constexpr Index kMostRounds = 10;
/// Of the changes tried in a round, this many are climbed from; the others get only a few steps.
constexpr Index kClimbedChanges = 4;

using Summands = std::vector<KernelExpression>;

KernelExpression term_on(const TermType& type, const Names& on) {
  return {.type = &type, .on = on, .settings = std::vector<Setting>(type.parameters.size())};
}

KernelExpression with(KernelExpression term, Index parameter, Setting::Kind kind, double value) {
  term.settings[parameter] = {kind, {value}};
  return term;
}

Summands parts_of(KernelOperator op, const KernelExpression& kernel) {
  return kernel.op == op ? kernel.children : Summands{kernel};
}

bool is_radial(const KernelExpression& term) {
  return term.type == &kRbf || term.type == &kMatern52 || term.type == &kMatern32 || term.type == &kMatern12;
}

struct Explanation {
  Summands summands;
  /// Empty until it has been fitted.
  std::optional<Hyperparameters> fitted;
  double score = -HUGE_VAL;
  /// Whether the last summand is new, and has yet to find its size.
  bool has_new_summand = false;
};

class KernelSearch {
 public:
  KernelSearch(const Observations& data, const Columns& columns, bool classifies,
               const LearningOptions& options)
      : columns_(columns),
        options_(options),
        method_(classifies ? classifying(exact_method()) : exact_method()),
        rows_(random_rows(data, classifies ? kMostSearchedRows / 3 : kMostSearchedRows, options.seed)),
        scales_(rows_),
        all_(random_rows(data, 200'000, options.seed)),
        all_residuals_(DataScales(all_).residuals) {
    for (Index c = 0; c < std::ssize(columns); ++c) {
      gaps_.push_back(gap_quantile(all_.inputs.col(c), 0.05).first);
      if (!scales_.columns.is_constant(c)) (columns[c].is_category() ? categories_ : numbers_).push_back(c);
    }
  }

  KernelExpression run(const Monitor& monitor) {
    Explanation best = fitted({}, std::nullopt, kWholeClimb);
    for (Index round = 0; round < kMostRounds && !scales_.flat; ++round) {
      monitor.progress("searching for a kernel", static_cast<double>(round) / kMostRounds);
      std::vector<Explanation> changes = changes_to(best);
      const auto climb_all = [&](Index steps) {
        parallel_for(std::ssize(changes), [&](Index i) {
          changes[i] = fitted(changes[i], changes[i].fitted ? changes[i].fitted : best.fitted, steps);
        });
        std::ranges::stable_sort(changes, std::greater(), &Explanation::score);
      };
      climb_all(5);
      changes.resize(std::min(std::ssize(changes), kClimbedChanges));
      climb_all(kWholeClimb);
      if (changes.empty() || changes[0].score < best.score + 1) break;
      best = changes[0];
    }
    return expression_of(best.summands);
  }

 private:
  static constexpr Index kWholeClimb = 40;

  KernelExpression expression_of(const Summands& summands) const {
    if (!summands.empty()) return joined(KernelOperator::Sum, summands);
    KernelExpression nothing = with(term_on(kConstant, {}), 0, Setting::Kind::Fixed, 1e-6 * scales_.spread);
    nothing.on.reset();
    return nothing;
  }

  Explanation fitted(const Explanation& start, const std::optional<Hyperparameters>& before,
                     Index steps) const {
    const Monitor silent;
    Learner learner(rows_, columns_, *method_, options_, silent, rows_.size());
    learner.limit_steps(steps);
    const ParameterSpace space = learner.space_for(expression_of(start.summands));
    Hyperparameters first = space.at(space.origin());
    if (before) first.noise_sd = before->noise_sd;
    try {
      const Candidate top = learner.climb(
          space, start.has_new_summand ? learner.best_of(space, learner.starts_for_last_term(space, first))
                                       : space.locate(first));
      // A period was also picked from among about as many as there are rows, so it counts twice.
      const Index periods = std::ranges::count(space.variables(), Role::Period, &Variable::role);
      const double penalty = 0.5 * std::log(rows_.size()) * static_cast<double>(space.size() + periods);
      const Hyperparameters found = top.hyperparameters();
      if (is_aliased(found.kernel)) return {start.summands};
      return {start.summands.empty() ? Summands()
                                     : parts_of(KernelOperator::Sum, found.kernel.as_starts(columns_)),
              found, top.ascent.value - penalty};
    } catch (const Error&) {
      return {start.summands};  // Singular from every start, so its score rules it out.
    }
  }

  /// On monthly rows, a jagged cycle of 1/5 year passes for a smooth one of a year.
  bool is_aliased(const Kernel& kernel) const {
    bool aliased = false;
    for_each_term(kernel.root(), [&](const KernelNode& term) {
      if (term.type != &kPeriodic) return;
      const double detail = kernel.values()(term.first + 2) * std::min(kernel.values()(term.first + 1), 2.0);
      aliased = aliased || detail < 1.5 * gaps_[term.columns[0]];
    });
    return aliased;
  }

  Names names(const Indices& chosen) const {
    Names all;
    for (const Index c : chosen) all.push_back(columns_[c].name);
    return all;
  }

  /// Those of the data, and of what `best` leaves unexplained. With many inputs, only each one's likeliest.
  Summands cycles(const Explanation& best) const {
    const auto likelihood = method_->likelihood(rows_, rows_.size(), 0);
    likelihood->evaluate(*best.fitted);
    const Vector left = rows_.targets - likelihood->leave_one_out().mean;
    Summands terms;
    for (const Index c : numbers_) {
      if (gap_quantile(rows_.inputs.col(c), 0).second < 8) continue;
      std::vector<double> periods = candidate_periods(all_.inputs.col(c), all_residuals_);
      periods.resize(std::min<size_t>(periods.size(), numbers_.size() == 1 ? 4 : 1));
      if (!best.summands.empty()) periods.push_back(candidate_periods(rows_.inputs.col(c), left)[0]);
      const double span = scales_.columns.high(c) - scales_.columns.low(c);
      for (auto period = periods.begin(); period != periods.end(); ++period) {
        const auto same = [&](double other) { return std::abs(span / other - span / *period) < 0.5; };
        if (2 * *period < span && std::none_of(periods.begin(), period, same))
          terms.push_back(with(term_on(kPeriodic, names({c})), 2, Setting::Kind::Start, *period));
      }
    }
    return terms;
  }

  /// What a summand may be multiplied by. Each is about 1 in size.
  Summands factors() const {
    Summands terms;
    for (const Index c : numbers_) {
      const double span = scales_.columns.high(c) - scales_.columns.low(c);
      if (numbers_.size() > 3) break;
      terms.push_back(with(term_on(kRbf, names({c})), 1, Setting::Kind::Start, span));
      for (const double side : {-1, 1}) {
        const KernelExpression line = with(term_on(kLinear, names({c})), 0, Setting::Kind::Fixed, 1 / span);
        terms.push_back(with(line, 1, Setting::Kind::Start, scales_.columns.mean(c) + side * span));
      }
    }
    if (!categories_.empty()) terms.push_back(term_on(kCategory, names(categories_)));
    return terms;
  }

  Summands new_summands(const Explanation& best) const {
    Summands terms = cycles(best);
    if (!numbers_.empty()) {
      for (const TermType* type : {&kLinear, &kRbf, &kMatern32})
        terms.push_back(term_on(*type, names(numbers_)));
    }
    for (const Index c : numbers_.size() > 1 && numbers_.size() <= 8 ? numbers_ : Indices())
      terms.push_back(term_on(kMatern52, names({c})));
    for (const Index c : categories_)
      terms.push_back(with(term_on(kCategory, names({c})), 1, Setting::Kind::Fixed, 0));
    if (rows_.basis.cols() == 0) terms.push_back(parse_kernel("constant"));
    return terms;
  }

  std::vector<Explanation> changes_to(const Explanation& best) const {
    std::vector<Explanation> changes;
    for (const KernelExpression& term : new_summands(best)) {
      changes.emplace_back(Explanation{best.summands, {}, -HUGE_VAL, true}).summands.push_back(term);
      // A smooth term may have taken a slow cycle for itself.
      for (Index s = 0; s < std::ssize(best.summands) && term.type == &kPeriodic; ++s) {
        if (!is_radial(best.summands[s])) continue;
        Summands& summands = changes.emplace_back(Explanation{best.summands, {}, -HUGE_VAL, true}).summands;
        summands.erase(summands.begin() + s);
        summands.push_back(term);
      }
    }
    const Summands multipliers = factors();
    for (Index s = 0; s < std::ssize(best.summands); ++s) {
      const auto replace = [&](const Summands& product) {
        Summands& summands = changes.emplace_back(Explanation{best.summands}).summands;
        summands[s] = joined(KernelOperator::Product, product);
        if (product.empty()) summands.erase(summands.begin() + s);
      };
      const Summands product = parts_of(KernelOperator::Product, best.summands[s]);
      replace({});
      for (const KernelExpression& factor : multipliers) {
        // A second smooth factor on the same column, or a second of any other kind but linear, adds nothing.
        const auto covers = [&](const KernelExpression& other) {
          return factor.type != &kLinear &&
                 (other.type == factor.type || (is_radial(other) && is_radial(factor))) &&
                 std::ranges::count(*other.on, factor.on->front()) > 0;
        };
        if (product.size() < 3 && std::ranges::none_of(product, covers))
          replace({joined(KernelOperator::Product, product), factor});
      }
      for (size_t f = 0; f < product.size(); ++f) {
        for (const TermType* type : {&kRbf, &kMatern52, &kMatern32, &kMatern12}) {
          if (!is_radial(product[f]) || type == product[f].type) continue;
          Summands swapped = product;
          swapped[f].type = type;
          replace(swapped);
        }
      }
    }
    return changes;
  }

  const Columns& columns_;
  LearningOptions options_;
  std::shared_ptr<const Method> method_;
  Observations rows_;
  DataScales scales_;
  Observations all_;
  Vector all_residuals_;
  /// For each column, between its closer values.
  std::vector<double> gaps_;
  /// The columns that vary.
  Indices numbers_, categories_;
};

}  // namespace

KernelExpression search_kernel(const Observations& data, const Columns& columns, bool classifies,
                               const LearningOptions& options, const Monitor& monitor) {
  return KernelSearch(data, columns, classifies, options).run(monitor);
}

}  // namespace gausskit
