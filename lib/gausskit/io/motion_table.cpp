#include "gausskit/io/motion_table.hpp"

#include "gausskit/base/error.hpp"

namespace gausskit {

MotionTable::MotionTable(const Skill& skill, bool with_samples, bool with_covariance, bool with_velocity)
    : header_(with_samples ? Names{"demo", "sample", "t"} : Names{"demo", "t"}),
      with_covariance_(with_covariance) {
  Names learned;
  Names changes;
  for (Index g = 0; g < std::ssize(skill.channels); ++g) {
    const ColumnGroup& group = skill.channels[g].group;
    learned.insert(learned.end(), group.names.begin(), group.names.end());
    for (Index c = 0; c < group.dimensions(); ++c) {
      changes.push_back(group.change_names()[c]);
      coordinates_.push_back({g, c, group.dimensions()});
    }
  }
  header_.insert(header_.end(), learned.begin(), learned.end());
  for (const std::string& name : changes) header_.push_back(name + "_sd");
  for (size_t a = 0; with_covariance && a < changes.size(); ++a) {
    for (size_t b = a; b < changes.size(); ++b)
      header_.push_back(fmt::format("cov_{}_{}", changes[a], changes[b]));
  }
  for (size_t c = 0; with_velocity && c < learned.size(); ++c) header_.push_back(learned[c] + "_vel");
}

void MotionTable::append(const std::string& name, std::optional<Index> sample, const Vector& times,
                         const Motion& motion, CsvText& text) const {
  for (Index i = 0; i < times.size(); ++i) {
    const auto covariance = [&](const Coordinate& a, const Coordinate& b) {
      return a.channel == b.channel ? motion.curves[a.channel].covariances(a.index * a.count + b.index, i)
                                    : 0;
    };
    text.text(name);
    if (sample) text.number(static_cast<double>(*sample));
    text.number(times(i));
    for (const Curve& curve : motion.curves) text.numbers(curve.values.col(i));
    for (const Coordinate& coordinate : coordinates_)
      text.number(std::sqrt(covariance(coordinate, coordinate)));
    for (auto a = coordinates_.begin(); with_covariance_ && a != coordinates_.end(); ++a) {
      for (auto b = a; b != coordinates_.end(); ++b) text.number(covariance(*a, *b));
    }
    for (const Matrix& velocities : motion.velocities) text.numbers(velocities.col(i));
    text.end_row();
  }
}

}  // namespace gausskit
