#pragma once

#include <array>
#include <optional>

#include "gausskit/base/statistics.hpp"
#include "gausskit/base/types.hpp"

/// A picture as plain data: panels of layers.
namespace gausskit {

enum class Mark {
  Line,      ///< x, y. A row of NaN breaks the line.
  Thin,      ///< The same, thin and pale.
  Points,    ///< x, y.
  Band,      ///< x, low, high.
  Area,      ///< x, y round closed outlines, with rows of NaN between them.
  Solid,     ///< The same, darker.
  Shade,     ///< As Area, or x, y, radius of discs: pale and opaque, so that overlaps do not darken. Drawn
             ///< first.
  Arrows,    ///< x, y, dx, dy.
  Image,     ///< x, y, value on a regular lattice.
  Coloured,  ///< x, y, value at scattered points.
};

struct Layer {
  Mark mark;
  Matrix data;
  /// Into a fixed palette; kGrey is grey.
  Index colour = 0;
  /// In the key, unless empty.
  std::string label;
};
constexpr Index kGrey = -1;

struct Axis {
  Axis(std::string text = "") : label(std::move(text)) {}
  Axis(const char* text) : label(text) {}

  std::string label;
  /// Whether its values are days since 1970.
  bool dates = false;
  /// The names of the values 0, 1, ...
  Names levels;
};

struct Panel {
  std::string title;
  Axis x, y;
  std::vector<Layer> layers;
  bool equal_axes = false;
  /// Default: to fit the layers.
  std::optional<std::array<double, 2>> y_range;
};

using Figure = std::vector<Panel>;

/// Two axes of space.
using Plane = std::array<Index, 2>;
/// Those that show all of a space of two or three dimensions.
std::vector<Plane> planes_in(Index dimensions);

/// The vectors side by side.
Matrix columns_of(std::initializer_list<Vector> columns);

/// Draws figures with gnuplot. Text is never markup or a command.
class Gnuplot {
 public:
  /// Throws unless the path ends in .svg, .png or .pdf and gnuplot is installed.
  explicit Gnuplot(const std::string& path);

  /// The bytes of the picture file.
  std::string draw(const Figure& figure) const;

 private:
  std::string extension_;
};

}  // namespace gausskit
