#include "gausskit/plot/imitation_figures.hpp"

#include <Eigen/Cholesky>

#include <numbers>

#include "gausskit/base/error.hpp"
#include "gausskit/imitation/channel_fit.hpp"

namespace gausskit {
namespace {

constexpr Index kMostDemonstrations = 30;
constexpr Index kMostColumnPanels = 13;

std::vector<Plane> planes_of(const ColumnGroup& group) {
  return planes_in(group.quantity == Quantity::Position ? group.width() : 0);
}

Panel plane_panel(const ColumnGroup& group, const Plane& plane, const std::string& title) {
  return {title, group.names[plane[0]], group.names[plane[1]], {}, true};
}

Matrix projected(const Matrix& positions, const Plane& plane) {
  return positions(plane, thinned(positions.cols(), 1000)).transpose();
}

/// Each frame as its origin and axes, the first of them twice as long.
void add_frames(Panel& panel, const std::vector<Frame>& frames, const Plane& plane, double length,
                Index colour) {
  for (const Frame& frame : frames) {
    Matrix track(frame.poses.size(), 2);
    for (Index i = 0; i < track.rows(); ++i) track.row(i) = frame.poses[i].b(plane);
    const Pose& pose = frame.poses.back();
    Matrix axes(frame.oriented ? frame.dimensions : 0, 4);
    for (Index i = 0; i < axes.rows(); ++i) {
      axes.row(i) << pose.b(plane).transpose(),
          (pose.a.col(i).normalized() * length * (i == 0 ? 0.24 : 0.12))(plane).transpose();
    }
    if (frame.moves()) panel.layers.push_back({Mark::Thin, track, kGrey});
    panel.layers.push_back({Mark::Arrows, axes, kGrey});
    panel.layers.push_back({Mark::Points, track.bottomRows(1), colour});
  }
}

/// Appends the outline at `radius` sd.
void add_ellipse(Layer& layer, const Gaussian& gaussian, double radius) {
  constexpr Index corners = 32;
  const Eigen::ArrayXd angles = Eigen::ArrayXd::LinSpaced(corners, 0, 2 * std::numbers::pi);
  const Eigen::Matrix2d root =
      Eigen::Matrix2d(gaussian.covariance + 1e-300 * Eigen::Matrix2d::Identity()).llt().matrixL();
  layer.data.conservativeResize(layer.data.rows() + corners + 1, 2);
  layer.data.bottomRows(corners + 1).topRows(corners) =
      (radius * columns_of({angles.cos(), angles.sin()}) * root.transpose()).rowwise() +
      gaussian.mean.transpose();
  layer.data.bottomRows(1).setConstant(NAN);
}

/// Calls visit(panel, group, column) with a new panel for each column that a plane does not already show
/// whole.
template <class Visit>
void add_column_panels(Figure& figure, const Skill& skill, const std::string& x_label, const Visit& visit) {
  Index shown = 0;
  for (Index g = 0; g < std::ssize(skill.channels); ++g) {
    const ColumnGroup& group = skill.channels[g].group;
    for (Index c = 0; c < group.width() && shown < kMostColumnPanels && planes_of(group).size() != 1;
         ++c, ++shown) {
      visit(figure.emplace_back(Panel{"", x_label, group.names[c]}), g, c);
    }
  }
}

}  // namespace

Figure training_figure(const DemonstrationSet& set, const Skill& skill) {
  const Indices shown = thinned(set.size(), kMostDemonstrations);
  const Channel& channel = skill.channels[0];
  const std::vector<Plane> planes = planes_of(channel.group);
  const Vector phases = Vector::LinSpaced(300, 0, 1);
  Figure figure;
  for (const Plane& plane : planes) {
    Panel& panel = figure.emplace_back(plane_panel(channel.group, plane, "demonstrations and frames"));
    for (const Index d : shown) {
      panel.layers.push_back({Mark::Line, projected(set.demonstrations[d].values[0], plane), d});
      add_frames(panel, set.demonstrations[d].frames, plane, skill.arrangement.extent, d);
    }
  }
  for (Index p = 0; !planes.empty() && p < std::min<Index>(std::ssize(channel.mixture.frames), 4); ++p) {
    Panel& panel = figure.emplace_back(
        plane_panel(channel.group, planes[0],
                    "components, seen from " + (skill.frames.empty() ? "the world" : skill.frames[p])));
    Layer ellipses{Mark::Area, {}, kGrey};
    for (const Index k : thinned(channel.mixture.size(), 20))
      add_ellipse(ellipses, marginal(channel.mixture.frames[p][k], {1, 2}), 1);
    panel.layers.push_back(ellipses);
    for (const Index d : shown) {
      const Scene scene =
          Scene(timed_frames(set.demonstrations[d]), phases, skill.arrangement).steadied(channel.steadiness);
      panel.layers.push_back(
          {Mark::Thin, projected(position_view(set.resample(d, 0, phases), phases, scene, p), {1, 2}), d});
    }
  }
  add_column_panels(figure, skill, "phase", [&](Panel& panel, Index g, Index c) {
    for (const Index d : shown)
      panel.layers.push_back({Mark::Thin, columns_of({phases, set.resample(d, g, phases).row(c)}), d});
  });
  return figure;
}

Figure reproduction_figure(const Skill& skill, const Vector& times, const std::vector<ShownMotion>& motions) {
  const ColumnGroup& first = skill.channels[0].group;
  Figure figure;
  for (const Plane& plane : planes_of(first)) {
    Panel& panel = figure.emplace_back(plane_panel(first, plane, "path, frames and 1.96 sd"));
    for (Index m = 0; m < std::ssize(motions); ++m) {
      const Curve& curve = motions[m].mean.curves[0];
      Layer band{Mark::Shade, {}, m};
      for (const Index i : thinned(times.size(), 200)) {
        add_ellipse(
            band,
            marginal({curve.values.col(i), curve.covariances.col(i).reshaped(first.width(), first.width())},
                     {plane[0], plane[1]}),
            1.96);
      }
      panel.layers.push_back(band);
      for (const Motion& sample : motions[m].samples)
        panel.layers.push_back({Mark::Thin, projected(sample.curves[0].values, plane), m});
      panel.layers.push_back({Mark::Line, projected(curve.values, plane), m,
                              figure.size() == 1 && motions.size() > 1 ? motions[m].name : ""});
      add_frames(panel, motions[m].frames, plane, skill.arrangement.extent, m);
    }
  }
  const Indices steps = thinned(times.size(), 1000);
  add_column_panels(figure, skill, "t", [&](Panel& panel, Index g, Index c) {
    const ColumnGroup& group = skill.channels[g].group;
    for (Index m = 0; m < std::ssize(motions); ++m) {
      const Curve& curve = motions[m].mean.curves[g];
      const Vector mean = curve.values(c, steps);
      if (group.quantity != Quantity::Orientation) {
        const Vector reach = 1.96 * curve.covariances(c * (group.width() + 1), steps).cwiseSqrt();
        panel.layers.push_back({Mark::Band, columns_of({times(steps), mean - reach, mean + reach}), m});
      }
      for (const Motion& sample : motions[m].samples)
        panel.layers.push_back(
            {Mark::Thin, columns_of({times(steps), sample.curves[g].values(c, steps)}), m});
      panel.layers.push_back({Mark::Line, columns_of({times(steps), mean}), m});
    }
  });
  return figure;
}

}  // namespace gausskit
