# Builds the package ricci. In a wheel it is installed; otherwise it is left in <build>/python.

find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module NumPy)
if(Python_NumPy_VERSION VERSION_LESS 2)
  message(FATAL_ERROR "The Python package runs on NumPy 1.26, but must be built with NumPy 2")
endif()
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)

# NOMINSIZE, since on tiny operands the time spent here is most of a call.
nanobind_add_module(ricci_python NB_STATIC NB_SUPPRESS_WARNINGS NOMINSIZE NB_DOMAIN ricci
  src/any_tensor.cpp
  src/arrays.cpp
  src/assembly.cpp
  src/call.cpp
  src/casts.cpp
  src/cupy.cpp
  src/decompositions.cpp
  src/devices.cpp
  src/dlpack.cpp
  src/dtypes.cpp
  src/einsum.cpp
  src/errors.cpp
  src/evaluate.cpp
  src/files.cpp
  src/foreign.cpp
  src/gil.cpp
  src/handles.cpp
  src/host_openmp.cpp
  src/keepsake.cpp
  src/launch.cpp
  src/module.cpp
  src/mpi.cpp
  src/mpi4py.cpp
  src/objects.cpp
  src/paths.cpp
  src/plan.cpp
  src/plan_call.cpp
  src/plan_rehearsal.cpp
  src/plan_state.cpp
  src/pool.cpp
  src/results.cpp
  src/settings.cpp
  src/shapes.cpp
  src/solvers.cpp
  src/sparse_algebra.cpp
  src/sparse_assembly.cpp
  src/sparse_tensor.cpp
  src/streams.cpp
  src/tasks.cpp
  src/torch.cpp
  src/tracking.cpp
  src/turns.cpp
  src/values.cpp
  src/word_arguments.cpp
  src/words.cpp)
# This file alone defines the table of NumPy's functions.
set_source_files_properties(src/module.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_include_directories(ricci_python PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(ricci_python PRIVATE ricci::ricci ricci_linalg_lazy Python::NumPy)
target_compile_definitions(ricci_python PRIVATE RICCI_PYTHON_VERSION="${PROJECT_VERSION}")
if(NOT APPLE)
  target_link_options(ricci_python PRIVATE LINKER:--exclude-libs,ALL)
endif()

set(package ${PROJECT_BINARY_DIR}/python/ricci)
set_target_properties(ricci_python PROPERTIES
  OUTPUT_NAME _native
  LIBRARY_OUTPUT_DIRECTORY $<1:${package}>)

if(SKBUILD)
  # The plug-ins lie beside it.
  set_property(TARGET ricci_python APPEND PROPERTY INSTALL_RPATH $ORIGIN)
  install(TARGETS ricci_python LIBRARY DESTINATION ricci COMPONENT python)
else()
  file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/ricci
    ricci/*.py ricci/*.pyi ricci/py.typed)
  file(MAKE_DIRECTORY ${package})
  foreach(source IN LISTS sources)
    file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/ricci/${source} ${package}/${source} SYMBOLIC)
  endforeach()
endif()
