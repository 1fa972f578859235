include(GoogleTest)

if(RICCI_SANITIZE)
  # The data for UBSan's messages would double the time to compile. ASan reports the trap instead.
  add_compile_options(-fsanitize-undefined-trap-on-error -fno-sanitize=vptr)
endif()

# Builds the GoogleTest binary `name` from the sources that follow. It links ricci, and may include
# the private headers of src/, those of tests/support, GoogleMock and fmt.
#
# Test code takes far longer to optimise than to run, so it is compiled at -O0. A folder with heavy
# loops of its own raises that with target_compile_options or a source file's COMPILE_OPTIONS.
function(ricci_add_test name)
  add_executable(${name} ${ARGN})
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/tests)
  target_compile_options(${name} PRIVATE -O0)
  target_link_libraries(${name} PRIVATE ricci ricci_fmt GTest::gmock_main)
  # Tests run side by side, where threads that spin would starve each other. A fixed team keeps
  # the threads that a test asks for, however busy or small the machine.
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 NO_PRETTY_VALUES
    PROPERTIES ENVIRONMENT OMP_WAIT_POLICY=passive ENVIRONMENT_MODIFICATION OMP_DYNAMIC=set:false
    TIMEOUT 600)
endfunction()

add_subdirectory(support)
add_subdirectory(device)
if(NOT RICCI_BUILD_LINALG)
  add_subdirectory(kernels_only)
  return()
endif()
include(threads.cmake)

foreach(folder cuda core notation order plan runtime tasks tensor io engine tiling linalg sparse sparse_einsum solvers
    resilience)
  add_subdirectory(${folder})
endforeach()

if(RICCI_BUILD_C)
  add_subdirectory(c)
endif()
if(RICCI_BUILD_CLI)
  add_subdirectory(fuzz)
endif()
if(RICCI_HAS_FORTRAN)
  add_subdirectory(fortran)
endif()
if(RICCI_HAS_MPI)
  add_subdirectory(mpi)
endif()

# These test the compiler's messages and the packaging, to which a sanitizer adds nothing.
if(NOT RICCI_SANITIZE)
  add_subdirectory(compile_fail)
  add_subdirectory(install)
endif()
