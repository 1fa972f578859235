cmake_minimum_required(VERSION 3.22)
project(consumer LANGUAGES CXX)

add_subdirectory(../../.. ricci)

add_executable(consumer ../consumer.cpp)
target_link_libraries(consumer PRIVATE ricci::ricci)

add_executable(linalg_consumer ../linalg_consumer.cpp)
target_link_libraries(linalg_consumer PRIVATE ricci::linalg)

foreach(extra ricci_cli ricci_demo test_io)
  if(TARGET ${extra})
    message(FATAL_ERROR "add_subdirectory added the target ${extra}")
  endif()
endforeach()
