#include "gausskit/plot/regression_figures.hpp"

#include <algorithm>
#include <set>

#include "gausskit/base/error.hpp"

namespace gausskit {
namespace {

constexpr Index kMostPoints = 5000;
constexpr Index kMostSlices = 35;
constexpr Index kMostLevels = 25;
/// As many as the palette has colours.
constexpr Index kMostCurves = 7;

Layer points_layer(const Vector& x, const Vector& y, Index colour, const std::string& label = "") {
  Indices known = first_indices(x.size());
  std::erase_if(known, [&](Index i) { return std::isnan(x(i) + y(i)); });
  const Matrix all = columns_of({x(known), y(known)});
  return {Mark::Points, all(thinned(all.rows(), kMostPoints), Eigen::all), colour, label};
}

Axis axis_of(const Column& column) {
  Axis axis(column.name);
  axis.dates = column.kind == ColumnKind::Date;
  axis.levels.assign(column.levels.begin(),
                     column.levels.begin() + std::min(std::ssize(column.levels), kMostLevels));
  return axis;
}

std::string outcome_of(const Column& target) {
  return target.is_category() ? fmt::format("probability that {} is {}", target.name, target.levels[1])
                              : target.name;
}

Layer bars_layer(const Vector& places, const Matrix& band) {
  return {Mark::Arrows, columns_of({places, band.col(0), 0 * places, band.col(1) - band.col(0)}), 5};
}

Indices varying_columns(const ColumnScales& scales) {
  Indices varying = first_indices(scales.sd.size());
  std::erase_if(varying, [&](Index c) { return scales.is_constant(c); });
  return varying;
}

/// Draws a model along one or two inputs, with the others at their medians.
class ModelPainter {
 public:
  ModelPainter(const Model& model, const Matrix& region, double level)
      : data_(model.data), predictor_(model), scales_(region), medians_(region.cols()), level_(level) {
    for (Index c = 0; c < region.cols(); ++c) medians_(c) = median(region.col(c));
  }

  const ColumnScales& scales() const { return scales_; }

  Panel curve(Index column, Index count) const { return curve_through(medians_, column, count); }

  /// One curve for each of the first levels that `region` has.
  Panel curves_by_level(Index column, Index category, const Matrix& region) const {
    Panel panel{"", axis_of(data_.columns[column]), outcome_of(data_.target)};
    const Names& levels = data_.columns[category].levels;
    Eigen::RowVectorXd through = medians_;
    const std::set<double> codes(region.col(category).begin(), region.col(category).end());
    Index colour = 0;
    for (auto code = codes.begin(); code != codes.end() && colour < kMostCurves; ++code) {
      through(category) = *code;
      const std::string name = *code < 0 ? "a new level" : levels[static_cast<size_t>(*code)];
      for (Layer layer : curve_through(through, column, 300).layers)
        panel.layers.push_back(
            {layer.mark, std::move(layer.data), colour, layer.mark == Mark::Line ? name : ""});
      const auto own = data_.inputs.col(category).array() == through(category);
      if (data_.columns.size() == 2)
        panel.layers.push_back(
            points_layer(own.select(data_.inputs.col(column), NAN), data_.targets, colour));
      ++colour;
    }
    return panel;
  }

  Panel by_row(const Matrix& inputs) const {
    const Indices shown = thinned(inputs.rows(), 200);
    const Prediction prediction = predictor_.predict(inputs(shown, Eigen::all));
    const Matrix band = prediction.interval(level_);
    const Vector order = Vector::LinSpaced(std::ssize(shown), 1, static_cast<double>(shown.size()));
    return {"predictions and intervals",
            "query rows, in order",
            outcome_of(data_.target),
            {bars_layer(order, band), points_layer(order, prediction.mean(), 0)}};
  }

  Figure maps(Index across, Index up) const {
    constexpr Index side = 80;
    Matrix inputs = medians_.replicate(side * side, 1);
    inputs.col(across) = along(across, side).replicate(side, 1);
    inputs.col(up) = along(up, side).transpose().replicate(side, 1).reshaped();
    const Prediction prediction = predictor_.predict(inputs);
    const auto map = [&](const std::string& title, const Vector& values) {
      return Panel{title,
                   axis_of(data_.columns[across]),
                   axis_of(data_.columns[up]),
                   {{Mark::Image, columns_of({inputs.col(across), inputs.col(up), values})}}};
    };
    Figure figure = {
        map((data_.target.is_category() ? "" : "mean of ") + outcome_of(data_.target), prediction.mean()),
        map("latent sd of " + outcome_of(data_.target), prediction.latent_sd())};
    if (data_.columns.size() == 2 && data_.size() <= kMostPoints) {
      const auto inside =
          (data_.inputs.rowwise() - scales_.low.transpose()).rowwise().minCoeff().array() >= 0 &&
          (data_.inputs.rowwise() - scales_.high.transpose()).rowwise().maxCoeff().array() <= 0;
      figure[1].layers.push_back(
          points_layer(inside.select(data_.inputs.col(across), NAN), data_.inputs.col(up), 1));
      figure[1].title += ", and the training rows";
    }
    return figure;
  }

 private:
  Panel curve_through(const Eigen::RowVectorXd& point, Index column, Index count) const {
    Panel panel{"", axis_of(data_.columns[column]), outcome_of(data_.target)};
    const Index levels = std::ssize(panel.x.levels);
    const Vector places =
        levels > 0 ? Vector::LinSpaced(levels, 0, static_cast<double>(levels - 1)) : along(column, count);
    Matrix inputs = point.replicate(places.size(), 1);
    inputs.col(column) = places;
    const Prediction prediction = predictor_.predict(inputs);
    const Matrix band = prediction.interval(level_);
    panel.layers = {
        levels > 0 ? bars_layer(places, band)
                   : Layer{Mark::Band, columns_of({places, band.col(0), band.col(1)})},
        {levels > 0 ? Mark::Points : Mark::Line, columns_of({places, prediction.mean()}), 0, "mean"}};
    panel.layers[0].label = fmt::format("{:.4g}% interval", 100 * level_);
    return panel;
  }

  Vector along(Index column, Index count) const {
    const double padding = scales_.is_constant(column) ? 1 : 0;
    return Vector::LinSpaced(count, scales_.low(column) - padding, scales_.high(column) + padding);
  }

  const Dataset& data_;
  Predictor predictor_;
  ColumnScales scales_;
  Eigen::RowVectorXd medians_;
  double level_;
};

Panel histogram(const std::string& name, const Vector& values) {
  constexpr Index bins = 40;
  const double low = values.minCoeff();
  const double width = std::max((values.maxCoeff() - low) / bins, 1e-9 * (1 + std::abs(low)));
  Matrix steps = Matrix::Zero(2 * bins, 3);
  for (Index bin = 0; bin < bins; ++bin) {
    steps.col(0).segment(2 * bin, 2) << low + width * static_cast<double>(bin),
        low + width * static_cast<double>(bin + 1);
  }
  for (const double value : values)
    steps.col(2).segment(2 * std::min(static_cast<Index>((value - low) / width), bins - 1), 2).array() += 1;
  return {"", name, "count", {{Mark::Band, steps}, {Mark::Line, columns_of({steps.col(0), steps.col(2)})}}};
}

}  // namespace

Figure model_figure(const Model& model, const PredictedRows& rows, const std::string& comparison,
                    double level) {
  if (rows.inputs.rows() == 0) throw Error("there are no rows to plot");
  const Dataset& data = model.data;
  const bool one_input = data.columns.size() == 1;
  Matrix region = rows.inputs;
  if (one_input || varying_columns(ColumnScales(region)).empty()) {
    region.resize(data.size() + rows.inputs.rows(), data.inputs.cols());
    region << data.inputs, rows.inputs;
  }
  const ModelPainter painter(model, region, level);
  const Indices varying = varying_columns(painter.scales());
  const auto is_category = [&](Index i) { return data.columns[varying[i]].is_category(); };
  if (varying.size() == 2 && !is_category(0) && !is_category(1)) return painter.maps(varying[0], varying[1]);
  if (varying.size() == 2 && is_category(0) != is_category(1))
    return {
        painter.curves_by_level(varying[is_category(0) ? 1 : 0], varying[is_category(0) ? 0 : 1], region)};
  if (varying.size() < 2) {
    const Index column = varying.empty() ? 0 : varying[0];
    Panel panel = painter.curve(column, 1000);
    const bool are_training_rows = rows.actual.size() == data.size() && rows.actual == data.targets;
    if (one_input || are_training_rows)
      panel.layers.push_back(points_layer(data.inputs.col(column), data.targets, kGrey, "data"));
    const auto has_place =
        rows.inputs.col(column).array() >= (data.columns[column].is_category() ? 0 : -HUGE_VAL);
    if (!are_training_rows)
      panel.layers.push_back(
          points_layer(has_place.select(rows.inputs.col(column), NAN), rows.actual, 1, "query"));
    return {panel};
  }
  Figure figure;
  if (Layer points = points_layer(rows.predicted, rows.actual, 0); points.data.rows() > 0) {
    const Vector ends = Eigen::Vector2d(points.data.minCoeff(), points.data.maxCoeff());
    figure.push_back({comparison,
                      "predicted " + outcome_of(data.target),
                      "actual " + data.target.name,
                      {{Mark::Thin, columns_of({ends, ends}), kGrey}, points}});
  }
  if (figure.empty()) figure.push_back(painter.by_row(rows.inputs));
  std::array<double, 2> range = {HUGE_VAL, -HUGE_VAL};
  for (Index i = 0; i < std::min(std::ssize(varying), kMostSlices); ++i) {
    Panel& slice = figure.emplace_back(painter.curve(varying[i], 150));
    slice.title = slice.layers[0].label + ", other inputs at medians";
    for (Layer& layer : slice.layers) layer.label.clear();
    const Matrix& band = slice.layers[0].data;
    const Vector tops = slice.x.levels.empty() ? Vector(band.col(2)) : band.col(1) + band.col(3);
    range = {std::min(range[0], band.col(1).minCoeff()), std::max(range[1], tops.maxCoeff())};
  }
  for (size_t i = 1; i < figure.size() && range[0] < range[1]; ++i) figure[i].y_range = range;
  return figure;
}

Figure sample_figure(const Columns& columns, const Matrix& inputs, const Matrix& draws,
                     const std::string& target) {
  if (inputs.rows() == 0) throw Error("there are no rows to plot");
  Indices varying = varying_columns(ColumnScales(inputs));
  if (std::ranges::any_of(varying, [&](Index c) { return columns[c].is_category(); })) varying.clear();
  if (varying.size() == 2) {
    const Indices shown = thinned(inputs.rows(), 8 * kMostPoints);
    Figure figure;
    for (Index j = 0; j < std::min<Index>(draws.cols(), 4); ++j) {
      figure.push_back({fmt::format("sample_{}", j + 1),
                        axis_of(columns[varying[0]]),
                        axis_of(columns[varying[1]]),
                        {{Mark::Coloured, columns_of({inputs(shown, varying[0]), inputs(shown, varying[1]),
                                                      draws(shown, j)})}}});
    }
    return figure;
  }
  const bool along_input = varying.size() == 1;
  const Vector x = along_input ? Vector(inputs.col(varying[0]))
                               : Vector::LinSpaced(inputs.rows(), 1, static_cast<double>(inputs.rows()));
  const Indices order = sorting_order(x);
  Panel panel{"", along_input ? axis_of(columns[varying[0]]) : "query row", target};
  for (Index j = 0; j < std::min<Index>(draws.cols(), 100); ++j) {
    const Matrix path = columns_of({x(order), draws(order, j)})(thinned(x.size(), kMostPoints), Eigen::all);
    const Mark line = draws.cols() <= 7 ? Mark::Line : Mark::Thin;
    panel.layers.push_back({x.size() == 1 ? Mark::Points : line, path, j});
  }
  return {panel};
}

Figure scatter_figure(const Names& names, const Matrix& points) {
  if (points.rows() == 0) throw Error("there are no rows to plot");
  if (names.size() == 1) return {histogram(names[0], points.col(0))};
  Figure figure;
  for (Index b = 1; b < std::min<Index>(points.cols(), 5); ++b) {
    for (Index a = 0; a < b; ++a)
      figure.push_back({"", names[a], names[b], {points_layer(points.col(a), points.col(b), 0)}});
  }
  return figure;
}

}  // namespace gausskit
