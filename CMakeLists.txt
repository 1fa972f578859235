cmake_minimum_required(VERSION 3.22)
project(ricci VERSION 0.1.0 LANGUAGES CXX)

option(RICCI_BUILD_TESTS "Build the tests" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

find_package(OpenMP REQUIRED COMPONENTS CXX)
find_package(fmt REQUIRED)
find_path(RICCI_HIGHWAY_INCLUDE_DIR hwy/highway.h REQUIRED)

add_library(ricci)
add_library(ricci::ricci ALIAS ricci)
target_compile_features(ricci PUBLIC cxx_std_20)
set_target_properties(ricci PROPERTIES POSITION_INDEPENDENT_CODE ON CXX_EXTENSIONS OFF)
target_include_directories(ricci PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> PRIVATE src)
target_include_directories(ricci SYSTEM PRIVATE ${RICCI_HIGHWAY_INCLUDE_DIR})
target_compile_options(ricci PRIVATE -Wall -Wextra)
target_link_libraries(ricci PRIVATE OpenMP::OpenMP_CXX $<BUILD_INTERFACE:fmt::fmt-header-only>)

foreach(layer core notation plan cpu runtime tensor io)
  if(EXISTS ${PROJECT_SOURCE_DIR}/src/${layer}/CMakeLists.txt)
    add_subdirectory(src/${layer})
  endif()
endforeach()
