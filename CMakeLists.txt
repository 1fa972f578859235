cmake_minimum_required(VERSION 3.22)
project(ricci VERSION 0.1.0 DESCRIPTION "Tensor algebra in index notation" LANGUAGES CXX)

# Inside another project or a Python wheel, nothing but the library is built unless asked for.
if(PROJECT_IS_TOP_LEVEL AND NOT SKBUILD)
  set(standalone ON)
else()
  set(standalone OFF)
endif()

option(RICCI_BUILD_BENCHMARKS "Define the target ricci_bench, which runs the C++ benchmarks" OFF)
option(RICCI_BUILD_CLI "Build the ricci command" ${standalone})
option(RICCI_BUILD_EXAMPLES "Build the examples" OFF)
option(RICCI_BUILD_PYTHON "Build the Python package" OFF)
option(RICCI_BUILD_TESTS "Build the tests" OFF)
option(RICCI_INSTALL "Install the library, its headers and its package files" ${standalone})
option(RICCI_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(RICCI_UNITY "Compile related files together, which halves a clean build" ON)
option(RICCI_WARNINGS_AS_ERRORS "Fail the build on a compiler warning" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
if(RICCI_BUILD_TESTS)
  enable_testing()
endif()

include(GNUInstallDirs)
include(cmake/dependencies.cmake)
include(cmake/compiler.cmake)

configure_file(cmake/version.hpp.in include/ricci/version.hpp @ONLY)

add_library(ricci)
add_library(ricci::ricci ALIAS ricci)
target_compile_features(ricci PUBLIC cxx_std_20)
target_include_directories(ricci
  PUBLIC
    $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
    $<BUILD_INTERFACE:${PROJECT_BINARY_DIR}/include>
    $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>
  PRIVATE src)
target_link_libraries(ricci PRIVATE
  OpenMP::OpenMP_CXX $<BUILD_INTERFACE:ricci_fmt> $<BUILD_INTERFACE:ricci_highway>)
target_link_options(ricci INTERFACE ${RICCI_SANITIZERS})
# The static library goes into shared objects too, where its own calls should still be inlined.
target_compile_options(ricci PRIVATE -fno-semantic-interposition)
set_target_properties(ricci PROPERTIES
  POSITION_INDEPENDENT_CODE ON
  VISIBILITY_INLINES_HIDDEN ON
  VERSION ${PROJECT_VERSION}
  SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})

foreach(layer core notation plan plan/order plan/sparse cpu sparse sparse/steps runtime
    runtime/sparse tensor io)
  add_subdirectory(src/${layer})
endforeach()

# Each folder is one unit. Larger units would leave cores idle.
set_target_properties(ricci PROPERTIES UNITY_BUILD_MODE GROUP)
get_target_property(sources ricci SOURCES)
foreach(source IN LISTS sources)
  cmake_path(GET source PARENT_PATH folder)
  cmake_path(RELATIVE_PATH folder BASE_DIRECTORY ${PROJECT_SOURCE_DIR}/src)
  string(MAKE_C_IDENTIFIER ${folder} folder)
  set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${folder})
endforeach()

add_subdirectory(src/linalg)

if(RICCI_BUILD_CLI)
  add_subdirectory(cli)
endif()
if(RICCI_BUILD_EXAMPLES)
  add_subdirectory(examples)
endif()
if(RICCI_BUILD_PYTHON)
  add_subdirectory(bindings/python)
endif()
if(RICCI_BUILD_TESTS)
  add_subdirectory(tests)
endif()
if(RICCI_BUILD_BENCHMARKS)
  add_subdirectory(bench)
endif()
if(RICCI_INSTALL)
  include(cmake/install.cmake)
endif()
