cmake_minimum_required(VERSION 3.20)
project(gausskit VERSION 0.1.0 LANGUAGES CXX
        DESCRIPTION "Gaussian-process toolkit for the command line")

set(GAUSSKIT_ARCH native CACHE STRING "Instruction set, as -march takes it")
option(GAUSSKIT_TESTS "Build the tests" OFF)
option(GAUSSKIT_WERROR "Treat compiler warnings as errors" OFF)

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
# -O3 doubles the build time and gains nothing: the hot loops are vectorised by hand.
string(REPLACE "-O3" "-O2" CMAKE_CXX_FLAGS_RELEASE "${CMAKE_CXX_FLAGS_RELEASE}")
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wno-missing-field-initializers
                    $<$<BOOL:${GAUSSKIT_WERROR}>:-Werror>)
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  # GCC 12 raises these inside system headers, once they are inlined.
  add_compile_options(-Wno-maybe-uninitialized -Wno-uninitialized -Wno-restrict -Wno-array-bounds -Wno-stringop-truncation)
endif()

add_subdirectory(lib)
add_subdirectory(apps)
if(GAUSSKIT_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
