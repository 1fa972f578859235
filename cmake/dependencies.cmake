# Each dependency is taken from the system if it is there, and fetched at a pinned release if not.

include(FetchContent)

find_package(OpenMP REQUIRED COMPONENTS CXX)

# Defines the target ricci_<name>, which gives the headers of a package and links nothing.
function(ricci_use_headers name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "PACKAGE;MINIMUM;TARGET;REPOSITORY;TAG;FOLDER" "")
  # A version given to find_package would also reject later major releases.
  if(NOT TARGET ${arg_TARGET})
    find_package(${arg_PACKAGE} CONFIG QUIET)
  endif()
  if(TARGET ${arg_TARGET} AND NOT ${arg_PACKAGE}_VERSION VERSION_LESS arg_MINIMUM)
    set(headers $<TARGET_PROPERTY:${arg_TARGET},INTERFACE_INCLUDE_DIRECTORIES>)
  else()
    message(STATUS "${arg_PACKAGE} ${arg_MINIMUM} or later is not installed: fetching ${arg_TAG}")
    # A SOURCE_SUBDIR without a CMakeLists.txt keeps the package's own build out of ours.
    FetchContent_Declare(ricci_${name}
      GIT_REPOSITORY ${arg_REPOSITORY} GIT_TAG ${arg_TAG} GIT_SHALLOW ON SOURCE_SUBDIR no-build)
    FetchContent_MakeAvailable(ricci_${name})
    set(headers ${ricci_${name}_SOURCE_DIR}/${arg_FOLDER})
  endif()
  add_library(ricci_${name} INTERFACE)
  target_include_directories(ricci_${name} SYSTEM INTERFACE ${headers})
endfunction()

ricci_use_headers(highway PACKAGE hwy MINIMUM 1.0.3 TARGET hwy::hwy
  REPOSITORY https://github.com/google/highway.git TAG 1.0.3 FOLDER .)

# Its functions are in libricci; see src/core/compiled_fmt.cpp.
ricci_use_headers(fmt PACKAGE fmt MINIMUM 9 TARGET fmt::fmt-header-only
  REPOSITORY https://github.com/fmtlib/fmt.git TAG 11.2.0 FOLDER include)

if(RICCI_BUILD_CLI)
  ricci_use_headers(cli11 PACKAGE CLI11 MINIMUM 2.1 TARGET CLI11::CLI11
    REPOSITORY https://github.com/CLIUtils/CLI11.git TAG v2.1.2 FOLDER include)
  ricci_use_headers(json PACKAGE nlohmann_json MINIMUM 3.10 TARGET nlohmann_json::nlohmann_json
    REPOSITORY https://github.com/nlohmann/json.git TAG v3.11.2 FOLDER include)
endif()

# LAPACK is never fetched: the system's is tuned for the machine. BLA_VENDOR chooses among several.
if(RICCI_SELF_CONTAINED AND SKBUILD)
  include(${CMAKE_CURRENT_LIST_DIR}/self_contained.cmake)
elseif(RICCI_BUILD_LINALG)
  set(BLA_SIZEOF_INTEGER 4)
  find_package(LAPACK QUIET)
  if(NOT LAPACK_FOUND)
    message(NOTICE "No LAPACK was found, so svd, qr and orthogonalize will refuse to run")
  endif()
endif()

if(RICCI_BUILD_LINALG OR RICCI_BUILD_TESTS OR RICCI_BUILD_BENCHMARKS)
  ricci_use_headers(eigen PACKAGE Eigen3 MINIMUM 3.4 TARGET Eigen3::Eigen
    REPOSITORY https://gitlab.com/libeigen/eigen.git TAG 3.4.0 FOLDER .)
endif()

if(RICCI_BUILD_TESTS)
  find_package(GTest 1.12 CONFIG QUIET)
  if(NOT TARGET GTest::gmock_main)
    message(STATUS "GoogleTest and GoogleMock 1.12 or later are not installed: fetching v1.14.0")
    set(INSTALL_GTEST OFF)
    FetchContent_Declare(ricci_googletest
      GIT_REPOSITORY https://github.com/google/googletest.git GIT_TAG v1.14.0 GIT_SHALLOW ON)
    FetchContent_MakeAvailable(ricci_googletest)
  endif()
endif()
