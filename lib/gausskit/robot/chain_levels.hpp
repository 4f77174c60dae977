#pragma once

#include "gausskit/robot/chain.hpp"

namespace gausskit {

/// One chain with ever tighter spheres round its solids, each made when first asked for. Safe to share
/// between threads.
class ChainLevels {
 public:
  /// As Chain takes them, and throws.
  ChainLevels(std::shared_ptr<const Robot> robot, Indices planned, std::map<Index, double> fixed)
      : robot_(std::move(robot)), planned_(std::move(planned)), fixed_(std::move(fixed)) {
    at(0);
  }

  Index count() const { return robot_->tightness(0) > 0 ? Solid::kLevels : 1; }
  const Robot& robot() const { return *robot_; }
  const Chain& at(Index level) const {
    std::call_once(made_.at(level), [&] { chains_[level].emplace(*robot_, planned_, fixed_, level); });
    return *chains_[level];
  }

 private:
  std::shared_ptr<const Robot> robot_;
  Indices planned_;
  std::map<Index, double> fixed_;
  mutable std::array<std::once_flag, Solid::kLevels> made_;
  mutable std::array<std::optional<Chain>, Solid::kLevels> chains_;
};

}  // namespace gausskit
