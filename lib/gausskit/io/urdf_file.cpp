#include "gausskit/io/urdf_file.hpp"

#include <tinyxml2.h>

#include <algorithm>
#include <map>
#include <sstream>

#include "gausskit/base/error.hpp"
#include "gausskit/base/limits.hpp"
#include "gausskit/base/text.hpp"
#include "gausskit/io/input.hpp"
#include "gausskit/io/mesh_file.hpp"

namespace gausskit {
namespace {

/// An XML element that knows where it is, for errors.
struct Element {
  const tinyxml2::XMLElement* xml;
  /// The file, and the link or joint that this is part of.
  std::string file, owner;

  [[noreturn]] void fail(std::string_view problem) const {
    throw Error("{}, line {}{}: {}", file, xml->GetLineNum(), owner.empty() ? "" : ", " + owner, problem);
  }

  std::vector<Element> children(const char* name = nullptr) const {
    std::vector<Element> all;
    for (const auto* child = xml->FirstChildElement(name); child != nullptr;
         child = child->NextSiblingElement(name))
      all.push_back({child, file, owner});
    return all;
  }
  std::optional<Element> find(const char* name) const {
    const auto* child = xml->FirstChildElement(name);
    return child == nullptr ? std::nullopt : std::optional(Element{child, file, owner});
  }
  Element child(const char* name) const {
    if (auto found = find(name)) return *found;
    fail(fmt::format("<{}> needs a <{}>", xml->Name(), name));
  }

  std::string text(const char* attribute) const {
    const char* value = xml->Attribute(attribute);
    if (value == nullptr) fail(fmt::format("<{}> needs the attribute {}", xml->Name(), attribute));
    if (!is_utf8(value)) fail("the encoding must be UTF-8");
    return value;
  }
  Vector numbers(const char* attribute, Index count) const {
    std::istringstream words(text(attribute));
    std::vector<double> values;
    for (std::string word; words >> word;) values.push_back(parse_number(word).value_or(NAN));
    Vector all = Vector::Map(values.data(), std::ssize(values));
    if (all.size() != count || all.hasNaN())
      fail(fmt::format("{} of <{}> is {}; expected {}", attribute, xml->Name(), quote(text(attribute)),
                       counted(count, "number")));
    return all;
  }
  double number(const char* attribute, double absent) const {
    return xml->Attribute(attribute) == nullptr ? absent : numbers(attribute, 1)(0);
  }
  Vector3d triple(const char* attribute, const Vector3d& absent) const {
    Vector3d value = xml->Attribute(attribute) == nullptr ? absent : Vector3d(numbers(attribute, 3));
    if (value.cwiseAbs().maxCoeff() > limits::coordinate)
      fail(fmt::format("{} is beyond the limit of {}", attribute, limits::coordinate));
    return value;
  }

  Isometry3d origin() const {
    const auto origin = find("origin");
    if (!origin) return Isometry3d::Identity();
    const Vector3d rpy = origin->triple("rpy", Vector3d::Zero());
    return Eigen::Translation3d(origin->triple("xyz", Vector3d::Zero())) *
           Eigen::AngleAxisd(rpy.z(), Vector3d::UnitZ()) * Eigen::AngleAxisd(rpy.y(), Vector3d::UnitY()) *
           Eigen::AngleAxisd(rpy.x(), Vector3d::UnitX());
  }
};

Element load_robot_element(tinyxml2::XMLDocument& document, const std::string& path, std::string& text) {
  Input input(path);
  text = input.read_all(limits::json_bytes);
  if (document.Parse(text.data(), text.size()) != tinyxml2::XML_SUCCESS) {
    throw Error("{}, line {}: not valid XML ({})", input.name(), document.ErrorLineNum(),
                document.ErrorName());
  }
  const auto* robot = document.FirstChildElement("robot");
  if (robot == nullptr) throw Error("{}: there is no <robot> element", input.name());
  Element root{robot, input.name()};
  for (std::vector<Element> open = {root}; !open.empty();) {
    const Element element = open.back();
    open.pop_back();
    bool is_macro = std::string_view(element.xml->Name()).starts_with("xacro:");
    for (const auto* attribute = element.xml->FirstAttribute(); attribute != nullptr;
         attribute = attribute->Next())
      is_macro = is_macro || std::string_view(attribute->Value()).find("${") != std::string_view::npos;
    if (is_macro)
      element.fail(
          fmt::format("this is a xacro file; expand it first, as with 'xacro {} > robot.urdf'", path));
    if (find_name({"robot", "link", "joint", "collision", "geometry"}, element.xml->Name()))
      std::ranges::copy(element.children(), std::back_inserter(open));
  }
  return root;
}

void read_geometry(const Element& element, const GeometryOptions& options, Link& link, Names& meshes) {
  for (const Element& collision : element.children("collision")) {
    const Element geometry = collision.child("geometry");
    if (geometry.children().size() != 1) geometry.fail("<geometry> must hold one shape");
    const Element shape = geometry.children()[0];
    const std::string kind = shape.xml->Name();
    const auto sizes = [&](const char* attribute, Index count) {
      Vector values = shape.numbers(attribute, count);
      if (values.minCoeff() < 0 || values.maxCoeff() > limits::coordinate)
        shape.fail(fmt::format("the {} {} is out of range", attribute, shape.text(attribute)));
      return values;
    };
    Obstacle solid{.label = fmt::format("a {} of {}", kind, element.owner),
                   .cylinder = kind == "cylinder",
                   .pose = collision.origin()};
    if (kind == "sphere") {
      link.spheres.push_back({solid.pose.translation(), sizes("radius", 1)(0)});
      continue;
    }
    if (kind == "box") {
      solid.half = 0.5 * sizes("size", 3);
    } else if (kind == "cylinder" || kind == "capsule") {
      const double radius = sizes("radius", 1)(0);
      solid.half = {solid.cylinder ? radius : 0, solid.cylinder ? radius : 0, 0.5 * sizes("length", 1)(0)};
      solid.rounding = solid.cylinder ? 0 : radius;
    } else if (kind == "mesh") {
      const std::string name = shape.text("filename");
      const Vector3d scale = shape.triple("scale", Vector3d::Ones());
      try {
        meshes.push_back(locate_resource(name, element.file, options.package_paths));
        solid.soup = std::make_shared<const Soup>(read_mesh(meshes.back(), scale));
      } catch (const Error& error) {
        shape.fail(error.what());
      }
    } else {
      shape.fail(fmt::format("<{}> is no shape; use sphere, box, cylinder, capsule or mesh", kind));
    }
    link.solids.push_back(std::make_shared<const Solid>(std::move(solid), options.tightness));
  }
}

void read_limits(const Element& element, bool bounded, Joint& joint) {
  if (const auto limit = bounded ? element.child("limit") : element.find("limit")) {
    if (const double velocity = limit->number("velocity", 0); velocity > 0) joint.velocity = velocity;
    if (!bounded) return;
    joint.lower = limit->number("lower", 0);
    joint.upper = limit->number("upper", 0);
    if (joint.lower > joint.upper) limit->fail("the lower limit is above the upper");
  }
  if (const auto soft = element.find("safety_controller"); soft && bounded) {
    const double lower = soft->number("soft_lower_limit", -kUnbounded);
    const double upper = soft->number("soft_upper_limit", kUnbounded);
    if (lower < upper) std::tie(joint.soft_lower, joint.soft_upper) = std::pair(lower, upper);
  }
}

/// One joint, or for planar and floating joints one for each degree of freedom, from parent to child.
std::vector<Joint> read_joint(const Element& element) {
  using Kind = Joint::Kind;
  Joint joint{.name = element.text("name"), .origin = element.origin()};
  const Names types = {"fixed", "revolute", "continuous", "prismatic", "planar", "floating"};
  const std::string type = element.text("type");
  if (std::ranges::count(types, type) == 0)
    element.fail(fmt::format("unknown type {}; {}", quote(type), suggest_name(types, type)));
  if (type == "fixed") return {joint};
  if (const auto axis = element.find("axis"); axis && type != "floating")
    joint.axis = axis->triple("xyz", Vector3d::UnitX());
  if (joint.axis.norm() == 0) element.fail("the axis is 0");
  joint.axis.normalize();
  if (type != "planar" && type != "floating") {
    joint.kind = type == "prismatic" ? Kind::Prismatic : Kind::Revolute;
    read_limits(element, type != "continuous", joint);
    return {joint};
  }
  std::vector<Joint> joints;
  const auto add = [&](std::string_view suffix, Kind kind, const Vector3d& axis) {
    joints.push_back({fmt::format("{}/{}", joint.name, suffix), kind,
                      joints.empty() ? joint.origin : Isometry3d::Identity(), axis});
  };
  const Matrix3d axes = type == "planar" ? Quaterniond::FromTwoVectors(Vector3d::UnitZ(), joint.axis).matrix()
                                         : Matrix3d::Identity();
  add("x", Kind::Prismatic, axes.col(0));
  add("y", Kind::Prismatic, axes.col(1));
  if (type == "planar") {
    add("theta", Kind::Revolute, axes.col(2));
    return joints;
  }
  add("z", Kind::Prismatic, axes.col(2));
  add("yaw", Kind::Revolute, axes.col(2));
  add("pitch", Kind::Revolute, axes.col(1));
  add("roll", Kind::Revolute, axes.col(0));
  return joints;
}

/// The elements of one kind by name, each as the owner of what is inside it.
std::map<std::string, Element> named_elements(const Element& robot, const char* kind) {
  std::map<std::string, Element> all;
  for (Element& element : robot.children(kind)) {
    const std::string name = element.text("name");
    element.owner = fmt::format("{} {}", kind, quote(name));
    if (!all.emplace(name, element).second) element.fail("the name stands twice");
  }
  if (std::ssize(all) > limits::robot_links)
    robot.fail(fmt::format("more {}s than the limit of {}", kind, limits::robot_links));
  return all;
}

void resolve_mimics(Robot& robot, const std::map<std::string, Element>& joints) {
  const Names names = robot.joint_names(robot.movable);
  for (const Index l : robot.movable) {
    const auto element = joints.find(robot.links[l].joint.name);
    const auto mimic = element == joints.end() ? std::nullopt : element->second.find("mimic");
    if (!mimic) continue;
    const std::string leader = mimic->text("joint");
    const auto found = find_name(names, leader);
    if (!found)
      mimic->fail(fmt::format("it mimics {}, which is not a joint that moves; {}", quote(leader),
                              suggest_name(names, leader)));
    robot.links[l].joint.mimic = {robot.movable[*found], mimic->number("multiplier", 1),
                                  mimic->number("offset", 0)};
    for (Index at = robot.movable[*found]; robot.links[at].joint.mimic;
         at = robot.links[at].joint.mimic->leader) {
      if (at == l) mimic->fail("joints mimic each other in a circle");
    }
  }
}

RobotFile read_urdf(const std::string& path, const GeometryOptions& options) {
  RobotFile file;
  tinyxml2::XMLDocument document;
  const Element root = load_robot_element(document, path, file.text);
  const auto links = named_elements(root, "link");
  const auto joints = named_elements(root, "joint");
  if (links.empty())
    root.fail("there is no <link>; is this the SRDF, or a file that xacro has yet to expand?");
  std::multimap<std::string, const Element*> children;
  std::map<std::string, const Element*> parents;
  for (const auto& entry : joints) {
    const Element& joint = entry.second;
    const std::string parent = joint.child("parent").text("link");
    const std::string child = joint.child("child").text("link");
    if (!links.contains(parent) || !links.contains(child))
      joint.fail(fmt::format("there is no link {}", quote(links.contains(parent) ? child : parent)));
    if (!parents.emplace(child, &joint).second)
      joint.fail(fmt::format("the link {} has two parents", quote(child)));
    children.emplace(parent, &joint);
  }
  Names roots;
  for (const auto& entry : links) {
    if (!parents.contains(entry.first)) roots.push_back(entry.first);
  }
  if (roots.size() != 1)
    root.fail(fmt::format("the links must form one tree, but {} have no parent",
                          roots.empty() ? "none" : list_names(roots)));

  Robot& robot = file.robot = {{{.name = roots[0]}}};
  read_geometry(links.at(roots[0]), options, robot.links[0], file.meshes);
  std::multimap<int, Index> movable_by_line;
  size_t reached = 1;
  for (Index l = 0; l < std::ssize(robot.links); ++l) {
    for (auto [entry, end] = children.equal_range(robot.links[l].name); entry != end; ++entry, ++reached) {
      const Element& element = *entry->second;
      Index parent = l;
      for (Joint& joint : read_joint(element)) {
        if (joint.moves()) movable_by_line.emplace(element.xml->GetLineNum(), std::ssize(robot.links));
        robot.links.push_back({"", std::exchange(parent, std::ssize(robot.links)), std::move(joint)});
      }
      robot.links.back().name = element.child("child").text("link");
      read_geometry(links.at(robot.links.back().name), options, robot.links.back(), file.meshes);
    }
  }
  if (reached != links.size()) root.fail("some joints form a loop; the links must form one tree");
  for (const auto& entry : movable_by_line) robot.movable.push_back(entry.second);
  if (robot.movable.empty()) root.fail("no joint moves; is this the SRDF?");
  if (std::ranges::none_of(robot.links, &Link::has_geometry))
    root.fail("no link has collision geometry, so nothing could be verified");
  resolve_mimics(robot, joints);
  return file;
}

}  // namespace

std::string format_sphere_urdf(const RobotFile& file) {
  tinyxml2::XMLDocument document;
  document.Parse(file.text.data(), file.text.size());
  for (auto* xml = document.FirstChildElement("robot")->FirstChildElement("link"); xml != nullptr;
       xml = xml->NextSiblingElement("link")) {
    while (auto* old = xml->FirstChildElement("collision")) xml->DeleteChild(old);
    for (const Sphere& sphere :
         std::ranges::find(file.robot.links, xml->Attribute("name"), &Link::name)->all_spheres(0)) {
      auto* collision = xml->InsertNewChildElement("collision");
      collision->InsertNewChildElement("origin")->SetAttribute(
          "xyz", fmt::format("{} {} {}", sphere.centre.x(), sphere.centre.y(), sphere.centre.z()).c_str());
      collision->InsertNewChildElement("geometry")
          ->InsertNewChildElement("sphere")
          ->SetAttribute("radius", fmt::format("{}", sphere.radius).c_str());
    }
  }
  tinyxml2::XMLPrinter printer;
  document.Print(&printer);
  return printer.CStr();
}

RobotFile read_robot(const std::string& urdf, const std::optional<std::string>& srdf,
                     const GeometryOptions& options) {
  RobotFile file = read_urdf(urdf, options);
  Robot& robot = file.robot;
  if (!srdf) {
    exempt_permanent_contacts(robot);
    return file;
  }
  std::map<std::string, Index> places;
  for (Index l = 0; l < std::ssize(robot.links); ++l) places[robot.links[l].name] = l;
  tinyxml2::XMLDocument document;
  std::string text;
  const Element root = load_robot_element(document, *srdf, text);
  const std::vector<Element> rules = root.children("disable_collisions");
  for (const Element& rule : rules) {
    const auto a = places.find(rule.text("link1"));
    const auto b = places.find(rule.text("link2"));
    // An SRDF often names the links of a gripper that this URDF leaves out.
    if (a != places.end() && b != places.end()) robot.exempt.insert(std::minmax(a->second, b->second));
  }
  if (!rules.empty() && robot.exempt.empty())
    root.fail("it names no pair of this robot's links; is it another robot's SRDF?");
  return file;
}

}  // namespace gausskit
