#pragma once

#include "gausskit/imitation/reproduction.hpp"
#include "gausskit/io/table/writer.hpp"

namespace gausskit {

/// The columns of a reproduction: demo, perhaps sample, t, the learned columns, their sds, and then
/// the covariances and velocities if they are wanted.
class MotionTable {
 public:
  MotionTable(const Skill& skill, bool with_samples, bool with_covariance, bool with_velocity);

  const Names& header() const { return header_; }
  void append(const std::string& name, std::optional<Index> sample, const Vector& times, const Motion& motion,
              CsvText& text) const;

 private:
  /// One coordinate of a change: its channel, and its place and count there.
  struct Coordinate {
    Index channel, index, count;
  };

  Names header_;
  std::vector<Coordinate> coordinates_;
  bool with_covariance_;
};

}  // namespace gausskit
