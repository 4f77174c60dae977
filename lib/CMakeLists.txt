find_package(Eigen3 3.4 REQUIRED NO_MODULE)
find_package(OpenMP REQUIRED COMPONENTS CXX)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(plumbing REQUIRED IMPORTED_TARGET muparser libutf8proc tinyxml2 yaml-cpp)
# Not linked, but loaded when a mesh is read.
pkg_check_modules(assimp REQUIRED assimp)
string(REGEX MATCH "^[0-9]+" assimp_major ${assimp_VERSION})
set(CPACK_DEBIAN_PACKAGE_DEPENDS "libassimp${assimp_major}, gnuplot-nox | gnuplot" CACHE INTERNAL "")
# Debian's xsimd package file asks for a library that it does not install.
find_path(XSIMD_INCLUDE_DIR xsimd/xsimd.hpp REQUIRED)
find_path(FCCP_INCLUDE_DIR libfccp/csv.h REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS gausskit/*.cpp)
function(add_gausskit_library name)
  add_library(${name} SHARED ${sources})
  set_target_properties(${name} PROPERTIES OUTPUT_NAME gausskit VERSION ${PROJECT_VERSION}
                        SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
  target_include_directories(${name} PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}>)
  target_include_directories(${name} SYSTEM PUBLIC ${XSIMD_INCLUDE_DIR} PRIVATE ${FCCP_INCLUDE_DIR} ${assimp_INCLUDE_DIRS})
  target_compile_definitions(${name} PRIVATE GAUSSKIT_ASSIMP="libassimp.so.${assimp_major}")
  target_compile_features(${name} PUBLIC cxx_std_20)
  # One alignment lets programs and the library differ in instruction set. Eigen's own threads would make
  # results depend on the thread count, and its fast sqrt on the SIMD lane.
  target_compile_definitions(${name} PUBLIC
    EIGEN_MAX_ALIGN_BYTES=64 EIGEN_MAX_STATIC_ALIGN_BYTES=64 EIGEN_DONT_PARALLELIZE EIGEN_FAST_MATH=0)
  target_compile_options(${name} PRIVATE -fno-math-errno -ffp-contract=fast -fno-semantic-interposition -fvisibility-inlines-hidden)
  # The library calls its own copies of templates, not a program's slower ones.
  target_link_options(${name} PRIVATE -Wl,-Bsymbolic-functions)
  target_link_libraries(${name}
    PUBLIC Eigen3::Eigen fmt::fmt nlohmann_json::nlohmann_json
    PRIVATE OpenMP::OpenMP_CXX PkgConfig::plumbing ${CMAKE_DL_LIBS})
  target_precompile_headers(${name} PRIVATE gausskit/base/types.hpp gausskit/base/error.hpp gausskit/base/simd.hpp)
endfunction()

add_gausskit_library(gausskit)
add_library(gausskit::gausskit ALIAS gausskit)
foreach(level IN LISTS GAUSSKIT_HWCAPS)
  add_gausskit_library(gausskit-${level})
  target_compile_options(gausskit-${level} PRIVATE -march=${level})
  set_target_properties(gausskit-${level} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/glibc-hwcaps/${level})
  install(TARGETS gausskit-${level} LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR}/glibc-hwcaps/${level} NAMELINK_SKIP)
endforeach()

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/gausskit)
install(TARGETS gausskit EXPORT gausskitTargets INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY gausskit TYPE INCLUDE FILES_MATCHING PATTERN *.hpp)
install(EXPORT gausskitTargets NAMESPACE gausskit:: DESTINATION ${package_folder})
include(CMakePackageConfigHelpers)
write_basic_package_version_file(gausskitConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES gausskitConfig.cmake ${CMAKE_CURRENT_BINARY_DIR}/gausskitConfigVersion.cmake DESTINATION ${package_folder})
