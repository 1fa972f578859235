# Always a shared library. A C program then links without a C++ compiler, and all the bindings that
# build on this one share its plan cache, pool and scheduler.
add_library(ricci_c SHARED
  abi.cpp
  call.cpp
  decompositions.cpp
  devices.cpp
  errors.cpp
  plan.cpp
  plan_runs.cpp
  settings.cpp
  solvers.cpp
  sparse.cpp
  tasks.cpp
  tensors.cpp
  unpack.cpp
  verbs.cpp
  views.cpp)
target_include_directories(ricci_c
  PUBLIC
    $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
    $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>
  PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(ricci_c PRIVATE
  $<BUILD_INTERFACE:ricci_linalg_lazy> $<BUILD_INTERFACE:ricci_fmt>)
target_compile_options(ricci_c PRIVATE -fno-semantic-interposition)
set_target_properties(ricci_c PROPERTIES VISIBILITY_INLINES_HIDDEN ON SOVERSION 1)
# Its threads and their thread-local objects outlive any dlclose.
target_link_options(ricci_c PRIVATE LINKER:-z,nodelete)
ricci_set_up_c_library(ricci_c c)
