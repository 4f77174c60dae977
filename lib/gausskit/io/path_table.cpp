#include "gausskit/io/path_table.hpp"

#include <Eigen/Cholesky>

#include "gausskit/base/error.hpp"
#include "gausskit/base/limits.hpp"
#include "gausskit/base/text.hpp"
#include "gausskit/io/frames_file.hpp"
#include "gausskit/io/table/reader.hpp"

namespace gausskit {
namespace {

/// Added to every sd, in metres and radians: as well as an arm can be asked to do.
constexpr double kLeastSd = 2e-4;
constexpr double kLeastTurnSd = 2e-3;

/// Reads the covariance of three coordinates from their cov_ columns, or else from their sds.
class CovarianceColumns {
 public:
  CovarianceColumns(const Table& table, const Names& names, double least) : table_(table), least_(least) {
    for (Index a = 0; a < 3; ++a) {
      for (Index b = a; b < 3; ++b)
        entries_[a][b] = table.layout().find(fmt::format("cov_{}_{}", names[a], names[b]));
      sds_[a] = table.layout().find(names[a] + "_sd");
    }
  }

  Matrix3d at(Index row, const Matrix3d& rotation) const {
    Matrix3d covariance = Matrix3d::Zero();
    Index column = 0;
    for (Index a = 0; a < 3; ++a) {
      if (sds_[a]) covariance(a, a) = std::pow(table_.number(row, *sds_[a]), 2);
      for (Index b = a; b < 3; ++b) {
        if (entries_[a][b])
          covariance(a, b) = covariance(b, a) = table_.number(row, column = *entries_[a][b]);
      }
    }
    covariance.diagonal().array() += least_ * least_;
    if (covariance.llt().info() != Eigen::Success)
      table_.fail(row, column, "the covariance is not positive semi-definite");
    return rotation * covariance * rotation.transpose();
  }

 private:
  const Table& table_;
  double least_;
  std::array<std::array<std::optional<Index>, 3>, 3> entries_;
  std::array<std::optional<Index>, 3> sds_;
};

void require_one_path(const Table& table) {
  if (table.rows() < 2) throw Error("{}: a path needs at least two rows", table.layout().file);
  if (table.rows() > limits::reproduction_steps)
    throw Error("{}: more rows than the limit of {}", table.layout().file, limits::reproduction_steps);
  for (const char* name : {"demo", "sample"}) {
    const auto column = table.layout().find(name);
    for (Index row = 1; column && row < table.rows(); ++row) {
      if (table.cell(row, *column) != table.cell(0, *column))
        table.fail(row, *column, "a second path begins here; keep the rows of one");
    }
  }
}

}  // namespace

PathTable read_path_table(const std::string& path, const Isometry3d& frame, DecimalMark mark) {
  const Table table = TableReader(path, mark).read_all();
  const Layout& layout = table.layout();
  const bool flat = !layout.find("z");
  const Indices places = layout.require(flat ? Names{"x", "y"} : Names{"x", "y", "z"});
  const bool oriented = layout.find("qw") || layout.find("qx");
  const Index time = layout.require("t");
  require_one_path(table);
  const Matrix positions = table.numbers(places);
  const Matrix turns = table.numbers(layout.require(oriented ? Names{"qw", "qx", "qy", "qz"} : Names()));
  const CovarianceColumns covariances(table, {"x", "y", "z"}, kLeastSd);
  const CovarianceColumns turn_covariances(table, {"rx", "ry", "rz"}, kLeastTurnSd);
  PathTable result{{.times = table.numbers({time})}};
  for (Index row = 0; row < table.rows(); ++row) {
    if (row > 0 && result.path.times(row) <= result.path.times(row - 1))
      table.fail(row, time, "the times must rise");
    if (positions.row(row).cwiseAbs().maxCoeff() > limits::coordinate)
      table.fail(row, places[0], fmt::format("the position is beyond the limit of {}", limits::coordinate));
    Aim aim{frame * Vector3d(positions(row, 0), positions(row, 1), flat ? 0 : positions(row, 2)),
            std::nullopt, flat};
    try {
      if (oriented)
        aim.orientation =
            frame.linear() * unit_quaternion({turns(row, 0), turns(row, 1), turns(row, 2), turns(row, 3)});
    } catch (const Error& error) {
      table.fail(row, layout.require("qw"), error.what());
    }
    result.path.poses.push_back(
        {aim, covariances.at(row, frame.linear()), turn_covariances.at(row, frame.linear())});
  }
  for (const std::string& name : layout.columns) {
    const std::string folded = fold_name(name);
    if (!find_name({"", "demo", "sample", "t", "x", "y", "z", "qw", "qx", "qy", "qz"}, name) &&
        !folded.starts_with("cov_") && !folded.ends_with("_sd") && !folded.ends_with("_vel"))
      result.carried.names.push_back(name);
  }
  result.carried.times = result.path.times.array() - result.path.times(0);
  result.carried.values = table.numbers(layout.require(result.carried.names));
  return result;
}

}  // namespace gausskit
