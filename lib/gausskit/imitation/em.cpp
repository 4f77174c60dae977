// Expectation maximisation for a Mixture, with samples in SIMD lanes and one pass over them per iteration.
#include <algorithm>
#include <array>

#include "gausskit/base/error.hpp"
#include "gausskit/base/parallel.hpp"
#include "gausskit/base/simd.hpp"
#include "gausskit/imitation/mixture.hpp"

namespace gausskit {
namespace {

constexpr Index kGroupsPerPass = 32;
constexpr Index kGroupsPerTask = 128;
constexpr Index kMostIterations = 1000;

/// Packs that stay in registers where their count is known at compile time.
template <int count>
auto zero_packs(Index dynamic_count) {
  if constexpr (count == 0) {
    return std::vector<Pack>(dynamic_count, Pack(0));
  } else {
    std::array<Pack, count> packs;
#pragma GCC unroll 16
    for (int i = 0; i < count; ++i) packs[i] = 0;
    return packs;
  }
}

class EmSteps {
 public:
  EmSteps(Mixture& mixture, const Views& views)
      : mixture_(mixture),
        frames_(std::ssize(views)),
        size_(views[0].rows()),
        samples_(views[0].cols()),
        moments_(size_ * (size_ + 3) / 2),
        terms_(moments_, mixture.size() * frames_),
        constants_(mixture.size()),
        sums_(block_count(block_count(samples_, kLanes), kGroupsPerTask)) {
    for (const Matrix& view : views) points_.emplace_back(view.transpose());
  }

  /// The E-step, which also sums what the M-step needs. Returns the mean log likelihood.
  double expect() {
    prepare();
    parallel_blocks(points_[0].group_count(), kGroupsPerTask, [&](Index first, Index count) {
      Sums& sums = sums_[first / kGroupsPerTask];
      sums.moments.assign(terms_.size(), Pack(0));
      sums.weights.assign(mixture_.size(), Pack(0));
      sums.responsibilities.resize(mixture_.size() * kGroupsPerPass);
      sums.log_likelihood = 0;
      for (Index done = 0; done < count; done += kGroupsPerPass) {
        const Index groups = std::min(kGroupsPerPass, count - done);
        (this->*(size_ == 3   ? &EmSteps::pass<3>
                 : size_ == 4 ? &EmSteps::pass<4>
                              : &EmSteps::pass<0>))(first + done, groups, sums);
      }
    });
    return total([](const Sums& sums) { return sums.log_likelihood; }) / static_cast<double>(samples_);
  }

  void maximize(const Vector& regularization) {
    Vector shift(size_);
    for (Index k = 0; k < mixture_.size(); ++k) {
      const double weight = total([&](const Sums& sums) { return sums.weights[k]; });
      mixture_.priors(k) = std::max(weight / static_cast<double>(samples_), 1e-300);
      for (Index p = 0; p < frames_ && weight > 1e-9; ++p) {
        Gaussian& component = mixture_.frames[p][k];
        Index at = (k * frames_ + p) * moments_;
        const auto next_moment = [&] {
          return total([index = at++](const Sums& sums) { return sums.moments[index]; }) / weight;
        };
        for (Index i = 0; i < size_; ++i) {
          shift(i) = next_moment();
          for (Index j = 0; j <= i; ++j)
            component.covariance(i, j) = component.covariance(j, i) = next_moment() - shift(i) * shift(j);
        }
        component.mean += shift;
        component.covariance.diagonal() += regularization;
      }
    }
  }

 private:
  struct Sums {
    /// Per component and frame, about the old mean: for each i, Σ r dᵢ and then Σ r dᵢ dⱼ for j ≤ i.
    std::vector<Pack> moments;
    std::vector<Pack> weights, responsibilities;
    Pack log_likelihood;
  };

  template <class Part>
  double total(const Part& part) const {
    Pack sum = 0;
    for (const Sums& sums : sums_) sum += part(sums);
    return lane_sum(sum);
  }

  /// Lays out, per component and frame and for each i: the mean, row i of the Cholesky factor, and
  /// 1 over its diagonal. At these sizes a library call would cost more than the arithmetic.
  void prepare() {
    for (Index k = 0; k < mixture_.size(); ++k) {
      constants_(k) = std::log(mixture_.priors(k)) - 0.5 * kLogTwoPi * static_cast<double>(size_ * frames_);
      for (Index p = 0; p < frames_; ++p) {
        const Gaussian& component = mixture_.frames[p][k];
        const auto row = [&](Index i) { return &terms_(i * (i + 3) / 2, k * frames_ + p) + 1; };
        for (Index i = 0; i < size_; ++i) {
          row(i)[-1] = component.mean(i);
          for (Index j = 0; j <= i; ++j) {
            const double rest =
                component.covariance(i, j) - std::inner_product(row(i), row(i) + j, row(j), 0.0);
            row(i)[j] = j < i ? rest * row(j)[j] : 1 / std::sqrt(rest);
          }
          constants_(k) += std::log(row(i)[i]);
        }
      }
      if (!std::isfinite(constants_(k)))
        throw Error("component {} became singular; raise --regularization or lower -k", k + 1);
    }
  }

  template <int fixed>
  void pass(Index first, Index groups, Sums& sums) const {
    const Index components = mixture_.size();
    const auto of = [&](Index k) { return &sums.responsibilities[k * kGroupsPerPass]; };
    for (Index k = 0; k < components; ++k) {
      std::fill_n(of(k), groups, Pack(constants_(k)));
      for (Index p = 0; p < frames_; ++p)
        subtract_distances<fixed>(points_[p].group(first), groups, &terms_(0, k * frames_ + p), of(k));
    }
    for (Index g = 0; g < groups; ++g) {
      Pack top = of(0)[g];
      for (Index k = 1; k < components; ++k) top = xsimd::max(top, of(k)[g]);
      Pack sum = 0;
      for (Index k = 0; k < components; ++k) sum += of(k)[g] = exp_minus(top - of(k)[g]);
      const Pack present = leading_lanes(samples_ - (first + g) * kLanes);
      sums.log_likelihood += present * (top + xsimd::log(sum));
      const Pack scale = present / sum;
      for (Index k = 0; k < components; ++k) sums.weights[k] += of(k)[g] *= scale;
    }
    for (Index k = 0; k < components; ++k) {
      for (Index p = 0; p < frames_; ++p) {
        add_moments<fixed>(points_[p].group(first), groups, &terms_(0, k * frames_ + p), of(k),
                           &sums.moments[(k * frames_ + p) * moments_]);
      }
    }
  }

  /// scores -= |L⁻¹ (x - μ)|² / 2.
  template <int fixed>
  void subtract_distances(const Pack* points, Index groups, const double* __restrict terms,
                          Pack* __restrict scores) const {
    const Index size = fixed > 0 ? fixed : size_;
    auto white = zero_packs<fixed>(size);
    for (Index g = 0; g < groups; ++g) {
      const double* term = terms;
      Pack squares = 0;
#pragma GCC unroll 4
      for (Index i = 0; i < size; ++i) {
        Pack rest = points[g * size + i] - *term++;
#pragma GCC unroll 4
        for (Index j = 0; j < i; ++j) rest -= white[j] * *term++;
        white[i] = rest * *term++;
        squares += white[i] * white[i];
      }
      scores[g] -= 0.5 * squares;
    }
  }

  template <int fixed>
  void add_moments(const Pack* points, Index groups, const double* terms, const Pack* weights,
                   Pack* moments) const {
    const Index size = fixed > 0 ? fixed : size_;
    auto gap = zero_packs<fixed>(size);
    auto sums = zero_packs<fixed*(fixed + 3) / 2>(moments_);
    for (Index g = 0; g < groups; ++g) {
#pragma GCC unroll 4
      for (Index i = 0; i < size; ++i) {
        const Index at = i * (i + 3) / 2;
        gap[i] = points[g * size + i] - terms[at];
        const Pack weighted = weights[g] * gap[i];
        sums[at] += weighted;
#pragma GCC unroll 4
        for (Index j = 0; j <= i; ++j) sums[at + 1 + j] += weighted * gap[j];
      }
    }
#pragma GCC unroll 16
    for (Index m = 0; m < size * (size + 3) / 2; ++m) moments[m] += sums[m];
  }

  Mixture& mixture_;
  Index frames_, size_, samples_, moments_;
  std::vector<PackedPoints> points_;
  Matrix terms_;
  Vector constants_;
  std::vector<Sums> sums_;
};

}  // namespace

EmResult expectation_maximization(Mixture& mixture, const Views& views, const Vector& regularization,
                                  std::optional<Index> iterations) {
  EmSteps steps(mixture, views);
  EmResult result{0, steps.expect()};
  while (result.iterations < iterations.value_or(kMostIterations)) {
    steps.maximize(regularization);
    ++result.iterations;
    const double before = std::exchange(result.log_likelihood, steps.expect());
    if (!iterations && std::abs(result.log_likelihood - before) < 1e-5) break;
  }
  return result;
}

}  // namespace gausskit
