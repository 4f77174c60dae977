#include "gausskit/planning/search.hpp"

#include <algorithm>

#include "gausskit/robot/tool.hpp"

namespace gausskit {
namespace {

using Configuration = Eigen::VectorXf;
using ConfigurationView = Eigen::Ref<const Configuration>;

/// Nodes in groups of kFloatLanes. Up to the sizes that searches reach, scanning them all in SIMD
/// beats a k-d tree.
class Tree {
 public:
  explicit Tree(const Configuration& root) : width_(root.size()) {
    groups_.reserve(8 * width_);
    add(root, -1);
  }

  Index size() const { return std::ssize(parents_); }
  Index parent(Index node) const { return parents_[node]; }
  /// How far away a sample may be and still be worth a step from this node.
  float& domain(Index node) { return domains_[node]; }
  Eigen::Map<const Configuration> operator[](Index node) const { return {&rows_[node * width_], width_}; }

  Index add(const Configuration& q, Index parent) {
    const Index lane = size() % kFloatLanes;
    if (lane == 0) groups_.resize(groups_.size() + width_, Lanes(1e18F));
    for (Index j = 0; j < width_; ++j)
      reinterpret_cast<float*>(&groups_[groups_.size() - width_ + j])[lane] = q(j);
    rows_.insert(rows_.end(), q.begin(), q.end());
    parents_.push_back(parent);
    domains_.push_back(std::numeric_limits<float>::infinity());
    return size() - 1;
  }

  /// The node and its distance.
  std::pair<Index, float> nearest(const Configuration& q) const {
    Lanes least = std::numeric_limits<float>::infinity();
    Lanes which = 0;
    Lanes numbers = lane_numbers();
    for (const Lanes* group = groups_.data(); group != groups_.data() + groups_.size();
         group += width_, numbers += kFloatLanes) {
      Lanes squared = 0;
      for (Index j = 0; j < width_; ++j) squared += (group[j] - q(j)) * (group[j] - q(j));
      which = xsimd::select(squared < least, numbers, which);
      least = xsimd::min(squared, least);
    }
    const float squared = lane_values(least).minCoeff();
    return {static_cast<Index>(lane_values(xsimd::select(least == squared, which, Lanes(1e9F))).minCoeff()),
            std::sqrt(squared)};
  }

 private:
  Index width_;
  std::vector<Lanes> groups_;
  std::vector<float> rows_, domains_;
  Indices parents_;
};

class Search {
 public:
  Search(Collider& collider, double resolution, Random& random)
      : collider_(collider),
        random_(random),
        lower_(collider.workspace().lower.cast<float>()),
        span_(collider.workspace().upper.cast<float>() - lower_),
        density_(collider.workspace().largest_levers.cast<float>()),
        step_(0.12F * span_.norm()) {
    if (const auto& kept = collider.workspace().kept; !kept.empty()) {
      leveller_.emplace(collider, kept[0].mount);
      // A straight edge leaves the curved set of level configurations by about the square of its length.
      step_ = std::min(step_, 2.5F * std::sqrt(kept[0].chord));
    }
    density_ /= std::max(static_cast<float>(resolution) * density_.cwiseProduct(span_).norm(), 1e-30F);
  }

  /// Kuffner and LaValle's RRT-Connect. The smaller tree grows, and a node that has failed takes only
  /// samples near it (the dynamic domain of Yershova et al.).
  std::vector<Configuration> connect(const Configuration& start, const Configuration& goal,
                                     Index iterations) {
    if (is_free(start, goal)) return {start, goal};
    std::array<Tree, 2> trees = {Tree(start), Tree(goal)};
    Configuration sample(start.size());
    Configuration next(start.size());
    // The scans of large trees count against the budget too, so that it bounds the time.
    for (Index iteration = 0, spent = 0; spent < iterations; ++iteration) {
      spent += 1 + (trees[0].size() + trees[1].size()) * start.size() / 20'000;
      const Index side = trees[0].size() < trees[1].size() ? 0 : 1;
      Tree& growing = trees[side];
      Tree& other = trees[1 - side];
      for (Index j = 0; j < sample.size(); ++j)
        sample(j) = lower_(j) + span_(j) * static_cast<float>(random_.uniform());
      const auto [from, distance] = growing.nearest(sample);
      if (distance > growing.domain(from)) {
        growing.domain(from) *= 1.002F;
        continue;
      }
      // Some steps are short, for where there is no room for a long one.
      const float step =
          iteration % 2 == 0 ? step_ : step_ * std::pow(0.3F, static_cast<float>(random_.uniform()));
      next = growing[from] + (sample - growing[from]) * std::min(1.0F, step / distance);
      level(next);
      if (!is_free(growing[from], next)) {
        growing.domain(from) = std::min(growing.domain(from), 0.3F * span_.norm());
        continue;
      }
      const Index added = growing.add(next, from);
      if (const auto met = extend(other, next, sample))
        return side == 0 ? joined(trees, added, *met) : joined(trees, *met, added);
    }
    return {};
  }

  /// Drops corners from the start on, and then from the goal back with the middles of the edges as corners
  /// too.
  void shorten(std::vector<Configuration>& path) {
    drop_corners(path);
    if (path.size() == 2) return;
    std::vector<Configuration> finer = {path.back()};
    for (Index i = std::ssize(path) - 2; i >= 0; --i) {
      finer.emplace_back(0.5F * (path[i] + path[i + 1]));
      finer.push_back(path[i]);
    }
    drop_corners(finer);
    path.assign(finer.rbegin(), finer.rend());
  }

 private:
  /// Turns the directions that are to be kept back, or nearly.
  void level(Configuration& q) {
    if (!leveller_) return;
    for (Index j = 0; j < q.size(); ++j) collider_.variable(j) = q(j);
    leveller_->reach({}, 2);
    for (Index j = 0; j < q.size(); ++j) q(j) = collider_.value(j, 0);
  }

  /// Each batch is spread over the whole edge, so that most collisions show in the first.
  bool is_free(const ConfigurationView& from, const ConfigurationView& to) {
    const float batches = std::floor((to - from).cwiseProduct(density_).norm() / kFloatLanes) + 1;
    Probe any_contact;
    for (Index batch = 0; batch < static_cast<Index>(batches); ++batch) {
      const Lanes share = (lane_numbers() + 1 - static_cast<float>(batch) / batches) * (1.0F / kFloatLanes);
      for (Index j = 0; j < from.size(); ++j) collider_.variable(j) = from(j) + share * (to(j) - from(j));
      collider_.place();
      if (collider_.visit(any_contact)) return false;
    }
    return true;
  }

  /// Steps towards the target. Returns the node from which it was reached, if it was.
  std::optional<Index> extend(Tree& tree, const Configuration& target, Configuration& next) {
    auto [node, distance] = tree.nearest(target);
    for (auto steps = static_cast<Index>(distance / step_) + 1;; --steps) {
      next = tree[node] + (target - tree[node]) / static_cast<float>(steps);
      if (steps > 1) level(next);
      if (!is_free(tree[node], next)) return std::nullopt;
      if (steps == 1) return node;
      node = tree.add(next, node);
    }
  }

  static std::vector<Configuration> joined(const std::array<Tree, 2>& trees, Index from_start,
                                           Index from_goal) {
    std::vector<Configuration> path;
    for (Index node = from_start; node >= 0; node = trees[0].parent(node)) path.emplace_back(trees[0][node]);
    std::ranges::reverse(path);
    for (Index node = from_goal; node >= 0; node = trees[1].parent(node)) path.emplace_back(trees[1][node]);
    return path;
  }

  void drop_corners(std::vector<Configuration>& path) {
    for (Index i = 0; i + 2 < std::ssize(path); ++i) {
      // The ends are known not to see each other.
      for (Index j = std::min(std::ssize(path) - (i == 0 ? 2 : 1), i + 16); j > i + 1; --j) {
        if (!is_free(path[i], path[j])) continue;
        path.erase(path.begin() + i + 1, path.begin() + j);
        break;
      }
    }
  }

  Collider& collider_;
  Random& random_;
  Configuration lower_, span_;
  /// Checks per unit of each variable.
  Configuration density_;
  float step_;
  std::optional<Reacher> leveller_;
};

}  // namespace

std::optional<Matrix> search_path(Collider& collider, const Vector& start, const Vector& goal,
                                  const SearchBudget& budget, Random& random) {
  Search search(collider, budget.resolution, random);
  std::vector<Configuration> path =
      search.connect(start.cast<float>(), goal.cast<float>(), budget.iterations);
  if (path.empty()) return std::nullopt;
  search.shorten(path);
  Matrix corners(start.size(), path.size());
  for (Index i = 0; i < corners.cols(); ++i) {
    corners.col(i) =
        path[i].cast<double>().cwiseMax(collider.workspace().lower).cwiseMin(collider.workspace().upper);
  }
  corners.col(0) = start;
  corners.rightCols(1) = goal;
  return corners;
}

}  // namespace gausskit
