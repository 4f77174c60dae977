#include "gausskit/io/mesh_file.hpp"

#include <assimp/cimport.h>
#include <assimp/config.h>
#include <assimp/postprocess.h>
#include <assimp/scene.h>
#include <dlfcn.h>

#include <filesystem>

#include "gausskit/base/error.hpp"
#include "gausskit/base/limits.hpp"
#include "gausskit/base/text.hpp"
#include "gausskit/io/input.hpp"
#include "gausskit/io/ply_file.hpp"
#include "gausskit/io/table/reader.hpp"

namespace gausskit {
namespace {

namespace fs = std::filesystem;

/// Assimp is loaded with the first mesh: linking it would add half to the start of every program.
template <class Function>
Function* assimp_function(const char* name) {
  static void* const library = dlopen(GAUSSKIT_ASSIMP, RTLD_LAZY);
  if (library == nullptr) throw Error("meshes need the library " GAUSSKIT_ASSIMP "; install Assimp");
  return reinterpret_cast<Function*>(dlsym(library, name));
}
#define ASSIMP(function) assimp_function<decltype(function)>(#function)

std::string extension_of(const std::string& path) { return fold_name(fs::path(path).extension().string()); }

void require_usable(const std::string& path, const Eigen::Matrix3Xf& points, Index per_item,
                    std::string_view item) {
  if (points.cols() == 0) throw Error("{}: the file has no {}s", path, item);
  if (points.cols() > per_item * limits::shape_items)
    throw Error("{}: more {}s than the limit of {}", path, item, limits::shape_items);
  if (!(points.array().abs() <= static_cast<float>(limits::coordinate)).all())
    throw Error("{}: a coordinate is not finite, or beyond the limit of {}", path, limits::coordinate);
}

Eigen::Matrix3Xf import_triangles(const std::string& path, const std::string& extension) {
  const std::string bytes = Input(path).read_all(limits::mesh_bytes);
  if (bytes.empty()) throw Error("{}: the file is empty", path);
  if (extension == ".stl" && bytes.starts_with("solid") && bytes.find('\0') == std::string::npos &&
      bytes.rfind("endsolid") == std::string::npos)
    throw Error("{}: the mesh is cut short: it has no endsolid", path);
  const std::shared_ptr<aiPropertyStore> settings(ASSIMP(aiCreatePropertyStore)(),
                                                  ASSIMP(aiReleasePropertyStore));
  // As in ROS, the file's axes are the link's, whichever it calls up.
  ASSIMP(aiSetImportPropertyInteger)(settings.get(), AI_CONFIG_IMPORT_COLLADA_IGNORE_UP_DIRECTION, 1);
  const std::shared_ptr<const aiScene> scene(
      ASSIMP(aiImportFileFromMemoryWithProperties)(
          bytes.data(), bytes.size(),
          aiProcess_ValidateDataStructure | aiProcess_Triangulate | aiProcess_PreTransformVertices,
          extension.c_str() + 1, settings.get()),
      ASSIMP(aiReleaseImport));
  if (!scene) throw Error("{}: not a readable {} mesh: {}", path, extension, ASSIMP(aiGetErrorString)());
  std::vector<float> corners;
  for (const aiMesh* mesh : std::span(scene->mMeshes, scene->mNumMeshes)) {
    for (const aiFace& face : std::span(mesh->mFaces, mesh->mNumFaces)) {
      for (unsigned k = 0; k < 3 && face.mNumIndices == 3; ++k) {
        const aiVector3D& corner = mesh->mVertices[face.mIndices[k]];
        corners.insert(corners.end(), {corner.x, corner.y, corner.z});
      }
    }
  }
  return Eigen::Matrix3Xf::Map(corners.data(), 3, std::ssize(corners) / 3);
}

Eigen::Matrix3Xf read_point_table(const std::string& path, bool flat, DecimalMark mark) {
  const Table table = TableReader(path, mark).read_all();
  Names names = table.layout().has_header ? Names{"x", "y", "z"} : Names{"c1", "c2", "c3"};
  if (flat) names.pop_back();
  Eigen::Matrix3Xf points = Eigen::Matrix3Xf::Zero(3, table.rows());
  points.topRows(std::ssize(names)) =
      table.numbers(table.layout().require(names), true).transpose().cast<float>();
  return points;
}

}  // namespace

Soup read_mesh(const std::string& path, const Vector3d& scale) {
  const std::string extension = extension_of(path);
  if (!find_name({".stl", ".obj", ".dae"}, extension))
    throw Error("{}: a mesh must be an .stl, .obj or .dae file; convert it", path);
  Eigen::Matrix3Xf corners = scale.cast<float>().asDiagonal() * import_triangles(path, extension);
  require_usable(path, corners, 3, "triangle");
  for (Index i = 0; i < corners.cols() && scale.prod() < 0; i += 3) corners.col(i).swap(corners.col(i + 1));
  return Soup::of_triangles(corners);
}

Eigen::Matrix3Xf read_points(const std::string& path, bool flat, DecimalMark mark) {
  Eigen::Matrix3Xf points =
      extension_of(path) == ".ply" ? read_ply_vertices(path) : read_point_table(path, flat, mark);
  if (flat) points.row(2).setZero();
  Index kept = 0;
  for (Index i = 0; i < points.cols(); ++i) {
    if (points.col(i).allFinite()) points.col(kept++) = points.col(i);
  }
  points.conservativeResize(3, kept);
  require_usable(path, points, 1, "point");
  return points;
}

std::string locate_resource(const std::string& name, const std::string& from, const Names& package_paths) {
  std::error_code ignored;
  // A pipe has no folder, so its names are relative to the current one.
  const fs::path folder =
      fs::is_regular_file(from, ignored) ? fs::absolute(from).parent_path() : fs::current_path();
  constexpr std::string_view package = "package://";
  if (!name.starts_with(package)) {
    const fs::path path = folder / (name.starts_with("file://") ? name.substr(7) : name);
    if (fs::exists(path, ignored)) return path.lexically_normal();
    throw Error("there is no file {}; a relative name starts from {}", name, folder.string());
  }
  const fs::path whole = name.substr(package.size());
  const fs::path inside = whole.empty() ? whole : whole.lexically_relative(*whole.begin());
  std::vector<fs::path> roots(package_paths.begin(), package_paths.end());
  for (fs::path above = folder.lexically_normal(); above.has_relative_path(); above = above.parent_path())
    roots.push_back(above);
  for (const auto& [variable, below] : {std::pair("ROS_PACKAGE_PATH", ""), {"AMENT_PREFIX_PATH", "share"}}) {
    const char* const value = std::getenv(variable);
    for (const std::string& root : value == nullptr ? Names() : split(value, ':'))
      roots.push_back(fs::path(root) / below);
  }
  // A checked-out package's folder often has another name, but then it is one that was given, or holds the
  // URDF.
  for (const fs::path& rest : {whole, inside}) {
    for (const fs::path& root : roots) {
      const bool may_be_it = root == folder || root == folder.parent_path() ||
                             std::ranges::count(package_paths, root.string()) > 0;
      if ((rest == whole || may_be_it) && fs::is_regular_file(root / rest, ignored)) return root / rest;
    }
  }
  throw Error(
      "cannot find {}; give the folder that holds that package with --package-path, or in ROS_PACKAGE_PATH",
      name);
}

}  // namespace gausskit
