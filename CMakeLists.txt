cmake_minimum_required(VERSION 3.21)
project(gausskit VERSION 0.1.0 LANGUAGES CXX
        DESCRIPTION "Gaussian-process toolkit for the command line")

set(GAUSSKIT_ARCH native CACHE STRING "Instruction set, as -march takes it")
set(GAUSSKIT_HWCAPS "" CACHE STRING "Further builds of the library that glibc chooses from, such as x86-64-v3")
option(GAUSSKIT_PROGRAMS "Build the six programs" ${PROJECT_IS_TOP_LEVEL})
option(GAUSSKIT_TESTS "Build the tests" OFF)
option(GAUSSKIT_FUZZ "Build the fuzzer; needs clang and -fsanitize=fuzzer-no-link" OFF)
option(GAUSSKIT_WERROR "Treat compiler warnings as errors" OFF)

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release)
endif()
# -O3 doubles the build time and gains nothing: the hot loops are vectorised by hand.
string(REPLACE "-O3" "-O2" CMAKE_CXX_FLAGS_RELEASE "${CMAKE_CXX_FLAGS_RELEASE}")
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
include(GNUInstallDirs)

add_compile_options(-march=${GAUSSKIT_ARCH} -ffile-prefix-map=${PROJECT_SOURCE_DIR}/=
                    -Wall -Wextra -Wpedantic -Wshadow -Wno-missing-field-initializers
                    $<$<BOOL:${GAUSSKIT_WERROR}>:-Werror>)
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  # GCC 12 raises these inside system headers, once they are inlined.
  add_compile_options(-Wno-maybe-uninitialized -Wno-uninitialized -Wno-restrict -Wno-array-bounds -Wno-stringop-truncation)
endif()

add_subdirectory(lib)
if(GAUSSKIT_PROGRAMS)
  add_subdirectory(apps)
endif()
if(GAUSSKIT_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(docs/examples)
endif()

if(PROJECT_IS_TOP_LEVEL)
  install(DIRECTORY data DESTINATION ${CMAKE_INSTALL_DATADIR}/gausskit)
  install(DIRECTORY docs DESTINATION ${CMAKE_INSTALL_DOCDIR})
  install(FILES README.md CHANGELOG.md DESTINATION ${CMAKE_INSTALL_DOCDIR})
  install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DOCDIR} RENAME copyright)
  set(CPACK_GENERATOR DEB)
  set(CPACK_STRIP_FILES ON)
  set(CPACK_PACKAGE_CONTACT "The gausskit developers")
  set(CPACK_PACKAGE_DESCRIPTION "Regression, learning from demonstration and motion planning, with CSV and JSON in and out.")
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SECTION science)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  # What the library's headers include.
  set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "libeigen3-dev, libxsimd-dev, libfmt-dev, nlohmann-json3-dev")
  include(CPack)
endif()
