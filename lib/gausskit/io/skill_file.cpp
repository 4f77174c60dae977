#include "gausskit/io/skill_file.hpp"

#include "gausskit/base/limits.hpp"
#include "gausskit/base/text.hpp"
#include "gausskit/io/model_file.hpp"

namespace gausskit {
namespace {

constexpr ModelFormat kSkillFormat{"gausskit-tpgmm", 1, "tpgmm-train"};
const Names kQuantityNames = {"position", "orientation", "extra"};
const Names kEndNames = {"start", "end"};

/// One column per component: its mean and then its covariance.
Matrix flatten(const std::vector<Gaussian>& components) {
  const Index size = components[0].size();
  Matrix flat(size * (size + 1), components.size());
  for (Index k = 0; k < flat.cols(); ++k)
    flat.col(k) << components[k].mean, components[k].covariance.reshaped();
  return flat;
}

/// An array of a known number of rows.
Matrix unpack_columns(const JsonView& packed, Index rows) {
  const Matrix flat = unpack_numbers(packed, std::nullopt, 1);
  if (flat.size() % rows != 0) packed.fail("the model is damaged: this array has the wrong length");
  return flat.reshaped(rows, flat.size() / rows);
}

Json channel_json(const Channel& channel) {
  Json gaussians = Json::array();
  for (const auto& components : channel.mixture.frames)
    gaussians.push_back(pack_numbers(flatten(components)));
  Json bases = Json::array();
  for (const Matrix& base : channel.bases) bases.push_back(pack_numbers(base));
  return {{"quantity", kQuantityNames[static_cast<size_t>(channel.group.quantity)]},
          {"columns", channel.group.names},
          {"components", channel.mixture.size()},
          {"regularization", channel.regularization},
          {"steadiness", channel.steadiness},
          {"priors", pack_numbers(channel.mixture.priors)},
          {"gaussians", gaussians},
          {"bases", bases},
          {"correction", pack_numbers(channel.correction)},
          {"spread", pack_numbers(channel.spread)}};
}

Channel read_channel(const JsonView& view, const Skill& skill) {
  Channel channel{.group = {static_cast<Quantity>(require_name(kQuantityNames, view["quantity"].text(),
                                                               "the model has an unknown quantity")),
                            view["columns"].texts()},
                  .regularization = view["regularization"].number(),
                  .steadiness = view["steadiness"].number()};
  const Quantity quantity = channel.group.quantity;
  const Index d = channel.group.dimensions();
  const Index count = view["components"].count(limits::components);
  const Index width = quantity == Quantity::Position      ? skill.arrangement.dimensions
                      : quantity == Quantity::Orientation ? 4
                                                          : d;
  if (count == 0 || d == 0 || channel.group.width() != width)
    view.fail("the model is damaged: the sizes do not agree");
  channel.mixture.priors = unpack_numbers(view["priors"], count, 1);
  for (const JsonView& packed : view["gaussians"].elements()) {
    const Matrix flat = unpack_numbers(packed, (d + 1) * (d + 2), count);
    auto& components = channel.mixture.frames.emplace_back();
    for (Index k = 0; k < count; ++k)
      components.push_back(
          {flat.col(k).head(d + 1), flat.col(k).tail((d + 1) * (d + 1)).reshaped(d + 1, d + 1)});
  }
  for (const JsonView& packed : view["bases"].elements()) {
    if (channel.bases.emplace_back(unpack_columns(packed, 4)).size() == 0)
      packed.fail("the model is damaged: this array is empty");
  }
  channel.correction = unpack_numbers(view["correction"], std::nullopt, 1 + skill.arrangement.layout.size());
  channel.spread = unpack_columns(view["spread"], d * d);
  const size_t frames = quantity == Quantity::Extra ? 1 : std::max<size_t>(skill.frames.size(), 1);
  if (channel.mixture.frames.size() != frames ||
      channel.bases.size() != (quantity == Quantity::Orientation ? frames : 0) ||
      channel.correction.rows() % d != 0) {
    view.fail("the model is damaged: the sizes do not agree");
  }
  return channel;
}

}  // namespace

std::string format_skill(const Skill& skill) {
  Json anchors = Json::object();
  for (const Index end : {0, 1}) {
    const auto& anchor = skill.anchors[end];
    if (anchor)
      anchors[kEndNames[end]] = {{"frame", skill.frames[anchor->frame]},
                                 {"with_orientation", anchor->with_orientation}};
  }
  Json channels = Json::array();
  for (const Channel& channel : skill.channels) channels.push_back(channel_json(channel));
  const Arrangement& arrangement = skill.arrangement;
  return format_model(kSkillFormat, {{"demos", skill.demonstrations},
                                     {"duration", skill.duration},
                                     {"classic", skill.classic},
                                     {"frames", skill.frames},
                                     {"turned", skill.turned},
                                     {"anchors", anchors},
                                     {"arrangement",
                                      {{"dimensions", arrangement.dimensions},
                                       {"extent", arrangement.extent},
                                       {"reach", arrangement.reach},
                                       {"sizes", json_list(arrangement.sizes)},
                                       {"largest_turns", json_list(arrangement.largest_turns)},
                                       {"layout", pack_numbers(arrangement.layout)}}},
                                     {"channels", channels}});
}

Skill read_skill(const std::string& path) {
  const ModelDocument document(path, kSkillFormat);
  const JsonView root = document.root();
  Skill skill{root["demos"].count(1'000'000'000), root["duration"].number(), root["classic"].boolean(),
              root["frames"].texts()};
  const Index frames = std::ssize(skill.frames);
  for (const JsonView& turned : root["turned"].elements()) skill.turned.push_back(turned.boolean());
  for (const Index end : {0, 1}) {
    if (const auto anchor = root["anchors"].find(kEndNames[end])) {
      skill.anchors[end] = {require_name(skill.frames, (*anchor)["frame"].text(), "the model has no frame"),
                            (*anchor)["with_orientation"].boolean()};
    }
  }
  const JsonView view = root["arrangement"];
  skill.arrangement = {view["dimensions"].count(3),
                       view["extent"].number(),
                       view["sizes"].vector(frames),
                       unpack_numbers(view["layout"], 3, kLayoutColumnsPerFrame * frames),
                       view["largest_turns"].vector(frames),
                       view["reach"].number()};
  if (std::ssize(skill.turned) != frames || skill.arrangement.dimensions < 2)
    root.fail("the model is damaged: the sizes do not agree");
  for (const JsonView& channel : root["channels"].elements())
    skill.channels.push_back(read_channel(channel, skill));
  if (skill.channels.empty()) root.fail("the model is damaged: it has no columns");
  return skill;
}

}  // namespace gausskit
