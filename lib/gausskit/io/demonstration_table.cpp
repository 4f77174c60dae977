#include "gausskit/io/demonstration_table.hpp"

#include <algorithm>
#include <filesystem>
#include <map>

#include "gausskit/base/error.hpp"
#include "gausskit/base/limits.hpp"
#include "gausskit/base/text.hpp"
#include "gausskit/io/frames_file.hpp"
#include "gausskit/io/table/reader.hpp"
#include "gausskit/io/training_table.hpp"

namespace gausskit {
namespace {

const Names kQuaternionColumns = {"qw", "qx", "qy", "qz"};

/// A table under the names that we use.
struct Recording {
  Table table;
  Layout names;
  double seconds_per_tick = 1;
};

/// `rostopic echo -p` writes %time, field.header.*, and field.[pose.]position.x or
/// field.transform.translation.x.
void rename_ros_columns(Recording& recording) {
  Names& columns = recording.names.columns;
  const auto stamp = recording.names.find("field.header.stamp");
  const bool stamped = stamp && recording.table.number(0, *stamp) !=
                                    recording.table.number(recording.table.rows() - 1, *stamp);
  const std::string clock = stamped ? "field.header.stamp" : "%time";
  if (!recording.names.find("t")) recording.seconds_per_tick = 1e-9;
  for (std::string& column : columns) {
    const Names parts = split(column, '.');
    const std::string group = parts.size() > 2 ? parts[parts.size() - 2] : "";
    if (column == clock && recording.seconds_per_tick != 1) {
      column = std::string(1, 't');
    } else if (column == "%time" || column.starts_with("field.header.") ||
               column.find("covariance") != std::string::npos) {
      column.clear();
    } else if (group == "position" || group == "translation" || group == "point") {
      column = parts.back();
    } else if (group == "orientation" || group == "rotation") {
      column = "q" + parts.back();
    }
  }
}

Recording read_recording(const std::string& path, const DemonstrationSource& source) {
  Recording recording{TableReader(path, source.mark).read_all()};
  const Layout& layout = recording.names = recording.table.layout();
  if (recording.table.rows() == 0) throw Error("{}: the table has a header and no rows", layout.file);
  recording.table.reject_totals_row({});
  for (const auto& rename : source.renames) {
    if (const auto displaced = recording.table.layout().find(rename.first))
      recording.names.columns[*displaced].clear();
  }
  for (const auto& [ours, theirs] : source.renames)
    recording.names.columns[recording.table.layout().require(theirs)] = ours;
  if (layout.find("%time")) rename_ros_columns(recording);
  if (layout.find("frame") && !layout.find("t"))
    throw Error(
        "{}: it has a column frame and no t; if it holds frames, give it with --frames, or else name the "
        "time with --rename t=COLUMN",
        layout.file);
  if (!layout.find("t"))
    throw Error("{}: there is no time column t; name it with --rename t=COLUMN", layout.file);
  return recording;
}

/// What a reproduction writes beside the learned columns.
bool is_derived(const std::string& name, const Layout& layout) {
  const std::string folded = fold_name(name);
  const std::string stem = folded.substr(0, folded.rfind('_'));
  const bool of_a_column = layout.find(stem) || stem == "rx" || stem == "ry" || stem == "rz";
  return folded.starts_with("cov_") || (of_a_column && (folded.ends_with("_sd") || folded.ends_with("_vel")));
}

Names default_columns(const Recording& recording, const DemonstrationSource& source) {
  const Layout& layout = recording.names;
  if (source.frames != "none" && (!layout.find("x") || !layout.find("y"))) {
    throw Error(
        "{}: positions are the columns x, y and perhaps z; map other names with --rename x=COLUMN,y=COLUMN, "
        "or use --frames none",
        layout.file);
  }
  Names columns;
  for (Index c = 0; c < recording.table.width(); ++c) {
    const std::string& name = layout.columns[c];
    if (names_an_identifier(name) || find_name({"demo", "sample", "t"}, name) || is_derived(name, layout))
      continue;
    const bool text = recording.table.is_text(c) && !recording.table.is_decorated_number(c);
    if (!text || find_name({"x", "y", "z", "qw", "qx", "qy", "qz"}, name)) columns.push_back(name);
  }
  return columns;
}

std::vector<ColumnGroup> column_groups(const Recording& recording, const DemonstrationSource& source) {
  Names rest = default_columns(recording, {.frames = source.columns.empty() ? source.frames : "none"});
  if (!source.columns.empty()) rest.clear();
  for (const Index c : recording.names.require(source.columns)) {
    if (!find_name(rest, recording.names.columns[c])) rest.push_back(recording.names.columns[c]);
  }
  const auto take = [&](const Names& wanted) {
    Names taken;
    for (const std::string& name : wanted) {
      if (std::erase_if(rest, [&](const std::string& column) { return fold_name(column) == name; }) > 0)
        taken.push_back(name);
    }
    return taken;
  };
  std::vector<ColumnGroup> groups;
  if (source.frames != "none" || (find_name(rest, "x") && find_name(rest, "y"))) {
    const Names position = take({"x", "y", "z"});
    if (position.size() == 1 || (position.size() == 2 && position[1] != "y"))
      throw Error("frames move x and y together; learn both, or use --frames none");
    if (!position.empty()) groups.push_back({Quantity::Position, position});
  }
  if (source.positions_only && !groups.empty()) return groups;
  if (const Names quaternion = take(kQuaternionColumns); quaternion.size() == 4) {
    groups.push_back({Quantity::Orientation, quaternion});
  } else if (!quaternion.empty()) {
    throw Error("{}: an orientation needs all of qw, qx, qy and qz, and there are only {}",
                recording.names.file, list_names(quaternion));
  }
  if (std::ssize(rest) > limits::extra_columns)
    throw Error("{}: more extra columns than the limit of {}; choose with --columns", recording.names.file,
                limits::extra_columns);
  if (!rest.empty()) groups.push_back({Quantity::Extra, rest});
  if (groups.empty()) throw Error("{}: there is no column to learn", recording.names.file);
  return groups;
}

/// The rows of one demonstration, and the name under which its frames are listed.
struct Take {
  std::string name, listed_as;
  Indices rows;
};

std::vector<Take> split_takes(const Recording& recording, const std::string& file_name) {
  const auto demo = recording.names.find("demo");
  const auto sample = recording.names.find("sample");
  std::vector<Take> takes;
  std::map<std::pair<std::string, std::string>, Index> places;
  const auto label = [&](const std::optional<Index>& column, Index row) {
    if (column && is_missing(recording.table.cell(row, *column)))
      recording.table.fail(row, *column, "the name is missing");
    return column ? recording.table.cell(row, *column) : std::string_view();
  };
  Index current = 0;
  for (Index row = 0; row < recording.table.rows(); ++row) {
    if (row == 0 || label(demo, row) != label(demo, row - 1) ||
        label(sample, row) != label(sample, row - 1)) {
      const std::string name(demo ? label(demo, row) : file_name);
      const auto [place, is_new] = places.emplace(
          std::pair(demonstration_key(name), demonstration_key(label(sample, row))), std::ssize(takes));
      if (is_new)
        takes.push_back({sample ? fmt::format("{} sample {}", name, label(sample, row)) : name, name});
      current = place->second;
    }
    takes[current].rows.push_back(row);
  }
  return takes;
}

void append_demonstrations(const Recording& recording, const std::vector<Take>& takes,
                           DemonstrationSet& set) {
  const Table& table = recording.table;
  const Index time_column = recording.names.require("t");
  const Vector times = table.numbers({time_column}) * recording.seconds_per_tick;
  std::vector<Matrix> values;
  for (const ColumnGroup& group : set.groups)
    values.push_back(table.numbers(recording.names.require(group.names)));
  for (const Take& take : takes) {
    Demonstration& demonstration =
        set.demonstrations.emplace_back(Demonstration{take.name, times(take.rows)});
    const auto fail = [&](Index sample, Index column, std::string_view why) {
      table.fail(take.rows[sample], column, fmt::format("demonstration {}: {}", quote(take.name), why));
    };
    for (Index i = 1; i < demonstration.times.size(); ++i) {
      if (demonstration.times(i) >= demonstration.times(i - 1)) continue;
      fail(i, time_column,
           fmt::format("time runs backwards, from {} to {}; sort the rows, or tell demonstrations apart in a "
                       "column demo",
                       demonstration.times(i - 1), demonstration.times(i)));
    }
    if (!(demonstration.duration() > 0))
      fail(0, time_column, "it needs rows at two different times at least");
    for (size_t g = 0; g < values.size(); ++g) {
      Matrix& own = demonstration.values.emplace_back(values[g](take.rows, Eigen::all).transpose());
      if (set.groups[g].quantity != Quantity::Orientation) continue;
      for (Index i = 0; i < own.cols(); ++i) {
        try {
          own.col(i) = as_wxyz(unit_quaternion(as_quaternion(own.col(i))));
        } catch (const Error& error) {
          fail(i, recording.names.require("qw"), error.what());
        }
      }
      make_continuous(own);
    }
  }
}

void attach_frames(DemonstrationSet& set, const Names& listed_as, const DemonstrationSource& source) {
  const std::vector<Situation> situations = read_situations(source.frames, source.mark);
  std::map<std::string, const Situation*> by_key;
  Names listed;
  for (const Situation& situation : situations) {
    by_key[demonstration_key(situation.name)] = &situation;
    by_key.emplace(demonstration_key(situation.name.substr(0, situation.name.rfind(".csv"))), &situation);
    listed.push_back(situation.name);
  }
  Names names;
  std::vector<const Situation*> matched;
  for (const std::string& name : listed_as) {
    const auto found = by_key.find(demonstration_key(name));
    if (found == by_key.end() || found->second->frames.empty()) {
      throw Error("{}: demonstration {} has no frames; the file has entries for {}", source.frames,
                  quote(name), list_names(listed));
    }
    matched.push_back(found->second);
    // The fullest entry says which frames there are, so that the error names the one that lacks some.
    if (found->second->frames.size() <= names.size()) continue;
    names.clear();
    for (const Frame& frame : found->second->frames) names.push_back(frame.name);
  }
  if (std::ssize(names) > limits::frames)
    throw Error("{}: more frames than the limit of {}", source.frames, limits::frames);
  for (Index d = 0; d < set.size(); ++d) {
    Demonstration& demonstration = set.demonstrations[d];
    demonstration.frames =
        match_frames(*matched[d], names, set.dimensions(), source.frames + ": demonstration");
    for (const Frame& frame : demonstration.frames) {
      if (!frame.moves() ||
          (frame.times[0] < demonstration.times.maxCoeff() && frame.times.back() > demonstration.times(0)))
        continue;
      throw Error(
          "{}: demonstration {}: the frame {} moves from t = {} to {}, outside the recording; use one clock "
          "for both",
          source.frames, quote(demonstration.name), quote(frame.name), frame.times[0], frame.times.back());
    }
  }
}

}  // namespace

DemonstrationSet read_demonstrations(const DemonstrationSource& source, const Monitor& monitor) {
  DemonstrationSet set;
  Names listed_as;
  std::map<std::string, std::string> file_of;
  const auto stem = [](const std::string& path) {
    return path == "-" ? "1" : std::filesystem::path(path).stem().string();
  };
  for (const std::string& path : source.paths) {
    const Recording recording = read_recording(path, source);
    const std::vector<ColumnGroup> groups = column_groups(recording, source);
    if (set.groups.empty()) set.groups = groups;
    const auto same_width = [](const ColumnGroup& a, const ColumnGroup& b) { return a.width() == b.width(); };
    if (!std::ranges::equal(groups, set.groups, same_width)) {
      throw Error("{} has other columns than {}; choose those to learn with --columns", path,
                  source.paths[0]);
    }
    const std::vector<Take> takes =
        split_takes(recording, std::ranges::count(source.paths, stem(path), stem) > 1 ? path : stem(path));
    for (const Take& take : takes) {
      const auto [earlier, is_new] = file_of.emplace(demonstration_key(take.name), path);
      if (!is_new && source.frames_are_a_file())
        throw Error("demonstration {} is in both {} and {}; rename one", quote(take.name), earlier->second,
                    path);
      listed_as.push_back(take.listed_as);
    }
    append_demonstrations(recording, takes, set);
  }
  if (set.groups.back().quantity == Quantity::Extra) unwrap_angles(set);
  if (source.frames == "endpoints") use_endpoint_frames(set, monitor);
  if (source.frames_are_a_file() && set.groups[0].quantity != Quantity::Extra)
    attach_frames(set, listed_as, source);
  return set;
}

}  // namespace gausskit
