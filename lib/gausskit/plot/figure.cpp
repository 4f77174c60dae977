#include "gausskit/plot/figure.hpp"

#include <Eigen/Geometry>
#include <fmt/ranges.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <filesystem>
#include <memory>

#include "gausskit/base/error.hpp"
#include "gausskit/base/text.hpp"

namespace gausskit {
namespace {

/// A gnuplot string. Every ASCII symbol is an octal escape, so none can end it or start a substitution.
std::string literal(std::string_view text) {
  std::string escaped = "\"";
  for (const char c : text) {
    const auto byte = static_cast<unsigned char>(c);
    if (byte <= ' ') {
      escaped += ' ';
    } else if (byte >= 0x80 || std::isalnum(byte) != 0) {
      escaped += c;
    } else {
      escaped += fmt::format("\\{:03o}", byte);
    }
  }
  return escaped + '"';
}

std::string style(const Layer& layer) {
  // Okabe and Ito's palette, which colour-blind readers can tell apart.
  constexpr std::array<std::string_view, 7> palette = {"0072B2", "D55E00", "009E73", "CC79A7",
                                                       "E69F00", "56B4E9", "000000"};
  const std::string_view colour = layer.colour == kGrey ? "606060" : palette[layer.colour % palette.size()];
  switch (layer.mark) {
    case Mark::Line:
      return fmt::format("using 1:2 with lines lw 2 lc rgb '#{}'", colour);
    case Mark::Thin:
      return fmt::format("using 1:2 with lines lw 1 lc rgb '#60{}'", colour);
    case Mark::Points:
      return fmt::format("using 1:2 with points pt 7 ps {} lc rgb '#40{}'",
                         layer.data.rows() > 500 ? 0.3 : 0.55, colour);
    case Mark::Band:
      return fmt::format("using 1:2:3 with filledcurves fs transparent solid 0.2 noborder lc rgb '#{}'",
                         colour);
    case Mark::Area:
    case Mark::Solid:
      return fmt::format(
          "using 1:2 with filledcurves closed fs transparent solid {0} border lc rgb '#{1}' fc rgb '#{1}'",
          layer.mark == Mark::Area ? 0.05 : 0.3, colour);
    case Mark::Shade:
      return fmt::format("using {} fs solid 0.15 noborder lc rgb '#{}'",
                         layer.data.cols() == 3 ? "1:2:3 with circles" : "1:2 with filledcurves closed",
                         colour);
    case Mark::Arrows:
      return fmt::format("using 1:2:3:4 with vectors nohead lw 2.5 lc rgb '#{}'", colour);
    case Mark::Image:
      return "using 1:2:3 with image";
    case Mark::Coloured:
      break;
  }
  return "using 1:2:3 with points pt 5 ps 0.8 lc palette";
}

/// The same span on both axes, round everything drawn.
std::string square_ranges(const Panel& panel) {
  Eigen::AlignedBox2d box;
  for (const Layer& layer : panel.layers) {
    for (Index i = 0; i < layer.data.rows(); ++i) {
      if (layer.data.row(i).allFinite()) box.extend(Eigen::Vector2d(layer.data(i, 0), layer.data(i, 1)));
    }
  }
  const double half = box.sizes().maxCoeff() > 0 ? 0.58 * box.sizes().maxCoeff() : 1;
  const Eigen::Vector2d centre = box.center();
  return fmt::format("set xrange [{}:{}]\nset yrange [{}:{}]\n", centre.x() - half, centre.x() + half,
                     centre.y() - half, centre.y() + half);
}

std::string axis_script(const Panel& panel, Index which) {
  const Axis& axis = which == 0 ? panel.x : panel.y;
  const char name = which == 0 ? 'x' : 'y';
  double low = HUGE_VAL;
  double high = -HUGE_VAL;
  for (const Layer& layer : panel.layers) {
    if (layer.data.rows() == 0) continue;
    for (const double value : layer.data.col(which))
      std::tie(low, high) = std::pair(std::fmin(low, value), std::fmax(high, value));
  }
  const double days = high - low;
  const char* const format = !axis.dates   ? "%.12g"
                             : days > 3000 ? "%Y"
                             : days > 300  ? "%Y-%m"
                             : days > 8    ? "%Y-%m-%d"
                             : days > 0.01 ? "%m-%d %H:%M"
                             : days > 1e-4 ? "%H:%M:%S"
                                           : "%M:%.3S";
  Names ticks;
  for (const std::string& level : axis.levels)
    ticks.push_back(fmt::format("{} {}", literal(level), ticks.size()));
  const bool slanted = which == 0 && (axis.dates || ticks.size() > 3);
  std::string script =
      fmt::format("set {0}label {1}\nset {0}tics {2} {3}\nset format {0} '{4}' {5}\n", name,
                  literal(axis.label), slanted ? "rotate by 30 right" : "norotate autojustify",
                  ticks.empty() ? "autofreq" : fmt::format("({})", fmt::join(ticks, ", ")), format,
                  axis.dates ? "timedate" : "numeric");
  if (which == 0) script += slanted ? "set lmargin 12\n" : "set lmargin -1\n";
  return ticks.empty() ? script : script + fmt::format("set {}range [{}:{}]\n", name, low - 0.5, high + 0.5);
}

std::string panel_script(const Panel& panel, bool alone) {
  std::string script;
  Names plots;
  bool fills_frame = false;
  std::vector<Layer> layers = panel.layers;
  std::stable_partition(layers.begin(), layers.end(),
                        [](const Layer& layer) { return layer.mark == Mark::Shade; });
  for (Layer& layer : layers) {
    if (layer.data.rows() == 0) continue;
    if (panel.x.dates) layer.data.col(0) *= 86'400;
    if (panel.y.dates) layer.data.col(1) *= 86'400;
    fills_frame = fills_frame || layer.mark == Mark::Image;
    script += fmt::format("$d{} << END\n", plots.size());
    for (Index i = 0; i < layer.data.rows(); ++i) {
      for (Index j = 0; j < layer.data.cols() && layer.data.row(i).allFinite(); ++j)
        script += fmt::format("{} ", layer.data(i, j));
      script += '\n';
    }
    script += "END\n";
    plots.push_back(
        fmt::format("$d{} {} title {} noenhanced", plots.size(), style(layer), literal(layer.label)));
  }
  if (plots.empty()) throw Error("there is nothing to plot");
  const Index keys =
      std::ranges::count_if(panel.layers, [](const Layer& layer) { return !layer.label.empty(); });
  script += fmt::format("set title {}\n", literal(panel.title));
  script += fmt::format("set size {}\nset autoscale {}\n", panel.equal_axes ? "ratio -1" : "noratio",
                        fills_frame ? "fix" : "");
  script += axis_script(panel, 0) + axis_script(panel, 1);
  if (panel.equal_axes) script += square_ranges(panel);
  if (panel.y_range) script += fmt::format("set yrange [{}:{}]\n", (*panel.y_range)[0], (*panel.y_range)[1]);
  script += keys > 0 ? fmt::format("set key {} samplen 2 reverse Left\n", alone      ? "outside top right"
                                                                          : keys > 3 ? "below"
                                                                                     : "inside top left")
                     : "unset key\n";
  return script + fmt::format("plot {}\n", fmt::join(plots, ", "));
}

using File = std::unique_ptr<FILE, int (*)(FILE*)>;

std::string contents(const File& file) {
  std::string bytes(lseek(fileno(file.get()), 0, SEEK_END), 0);
  std::rewind(file.get());
  bytes.resize(std::fread(bytes.data(), 1, bytes.size(), file.get()));
  return bytes;
}

std::string run_gnuplot(const std::string& script) {
  // A named file, because gnuplot reads its standard input a byte at a time.
  std::error_code ignored;
  std::string name =
      std::filesystem::absolute(std::filesystem::temp_directory_path(ignored) / "gausskit-XXXXXX");
  const std::array<File, 3> streams = {File(fdopen(mkstemp(name.data()), "w"), std::fclose),
                                       File(std::tmpfile(), std::fclose), File(std::tmpfile(), std::fclose)};
  const std::unique_ptr<const char, int (*)(const char*)> removal(streams[0] ? name.c_str() : nullptr,
                                                                  unlink);
  if (!streams[0] || !streams[1] || !streams[2] || std::fputs(script.c_str(), streams[0].get()) < 0 ||
      std::fflush(streams[0].get()) != 0) {
    throw Error("cannot write a temporary file for gnuplot");
  }
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (int i = 0; i < 3; ++i) posix_spawn_file_actions_adddup2(&actions, fileno(streams[i].get()), i);
  std::array<std::string, 2> words = {"gnuplot", "--default-settings"};
  const std::array<char*, 4> arguments = {words[0].data(), words[1].data(), name.data(), nullptr};
  pid_t child = 0;
  const int failure = posix_spawnp(&child, arguments[0], &actions, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (failure != 0) throw Error("--plot needs gnuplot; install it, as with 'apt install gnuplot-nox'");
  int status = 0;
  waitpid(child, &status, 0);
  if (status != 0) throw Error("gnuplot failed: {}", fmt::join(split(contents(streams[2]), '\n'), " "));
  return contents(streams[1]);
}

}  // namespace

std::vector<Plane> planes_in(Index dimensions) {
  std::vector<Plane> planes = {{0, 1}, {0, 2}, {1, 2}};
  planes.resize(dimensions * (dimensions - 1) / 2);
  return planes;
}

Matrix columns_of(std::initializer_list<Vector> columns) {
  Matrix all(columns.begin()->size(), columns.size());
  Index next = 0;
  for (const Vector& column : columns) all.col(next++) = column;
  return all;
}

Gnuplot::Gnuplot(const std::string& path)
    : extension_(fold_name(std::filesystem::path(path).extension().string())) {
  if (extension_ != ".svg" && extension_ != ".png" && extension_ != ".pdf") {
    throw UsageError("--plot {}: the name must end in .svg, .png or .pdf", quote(path));
  }
  run_gnuplot("");
}

std::string Gnuplot::draw(const Figure& figure) const {
  const Index count = std::ssize(figure);
  const Index across = count <= 3 ? count : static_cast<Index>(std::ceil(std::sqrt(count)));
  const Index down = block_count(count, across);
  const Index width = count == 1 ? 900 : across * (across == 2 ? 560 : 440);
  const Index height = count == 1 ? 580 : down * (across == 2 ? 460 : 370);
  std::string script = "set encoding utf8\n";
  if (extension_ == ".pdf") {
    script += fmt::format("set terminal pdfcairo noenhanced size {}cm,{}cm font 'sans,11'\n", width / 40,
                          height / 40);
  } else {
    script +=
        fmt::format("set terminal {} noenhanced size {},{} background 'white' font 'sans,{}'\n",
                    extension_ == ".svg" ? "svg" : "pngcairo", width, height, extension_ == ".svg" ? 13 : 10);
  }
  script += fmt::format(
      "set border 3 lc rgb '#606060'\nset tics nomirror out scale 0.5\nset grid lc rgb '#d8d8d8' lt 1 lw "
      "0.5\n"
      "set palette defined (0 '#440154', 1 '#3b528b', 2 '#21918c', 3 '#5ec962', 4 '#fde725')\n"
      "set format '%.12g'\nset multiplot layout {},{}\n",
      down, across);
  for (const Panel& panel : figure) script += panel_script(panel, count == 1);
  return run_gnuplot(script + "unset multiplot\n");
}

}  // namespace gausskit
