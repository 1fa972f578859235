cmake_minimum_required(VERSION 3.22)
project(consumer LANGUAGES CXX)

# The core is found where LAPACK is not.
set(CMAKE_DISABLE_FIND_PACKAGE_LAPACK ON)
find_package(ricci 0.1 REQUIRED)
unset(CMAKE_DISABLE_FIND_PACKAGE_LAPACK)

find_package(ricci 0.1 REQUIRED COMPONENTS linalg)

add_executable(consumer ../consumer.cpp)
target_link_libraries(consumer PRIVATE ricci::ricci)

add_executable(linalg_consumer ../linalg_consumer.cpp)
target_link_libraries(linalg_consumer PRIVATE ricci::linalg)
