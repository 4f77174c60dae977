find_package(Eigen3 3.4 REQUIRED NO_MODULE)
find_package(OpenMP REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(plumbing REQUIRED IMPORTED_TARGET muparser libutf8proc tinyxml2 assimp yaml-cpp)
# Debian's xsimd package file asks for a library that it does not install.
find_path(XSIMD_INCLUDE_DIR xsimd/xsimd.hpp REQUIRED)
find_path(FCCP_INCLUDE_DIR libfccp/csv.h REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS gausskit/*.cpp)
add_library(gausskit SHARED ${sources})
target_include_directories(gausskit PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_include_directories(gausskit SYSTEM PUBLIC ${XSIMD_INCLUDE_DIR} PRIVATE ${FCCP_INCLUDE_DIR})
target_compile_features(gausskit PUBLIC cxx_std_20)
# Eigen's own threads would make results depend on the thread count, and its fast sqrt on the SIMD lane.
target_compile_definitions(gausskit PUBLIC EIGEN_MAX_ALIGN_BYTES=64 EIGEN_DONT_PARALLELIZE EIGEN_FAST_MATH=0)
target_compile_options(gausskit
  PUBLIC -march=${GAUSSKIT_ARCH}
  PRIVATE -fno-math-errno -ffp-contract=fast -fno-semantic-interposition -fvisibility-inlines-hidden)
target_link_options(gausskit PRIVATE -Wl,-Bsymbolic-functions)
target_link_libraries(gausskit
  PUBLIC Eigen3::Eigen fmt::fmt nlohmann_json::nlohmann_json
  PRIVATE OpenMP::OpenMP_CXX PkgConfig::plumbing)
target_precompile_headers(gausskit PRIVATE gausskit/base/types.hpp gausskit/base/error.hpp gausskit/base/simd.hpp)
